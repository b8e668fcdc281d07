//! The simulated network, whose faults must repeat on every CPU for a seed to name a failure.

use rubblestep::hal::{Chance, Link, Micros, Network, Node, Slot};

use crate::probe::{Outcome, Probe, Stage, ensure};

const STEPS: u32 = 16;

pub(super) fn run(Stage { mut random, .. }: Stage<'_>, probe: &mut Probe<'_>) -> Outcome {
    let mut slots = [Slot::EMPTY; 32];
    let mut network = Network::<2, 8>::new(random.next_u64(), &mut slots);
    let faults = &mut network.faults;
    (faults.delay, faults.jitter) = (Micros::from_millis(10), Micros::from_millis(15));
    (faults.loss, faults.duplication) = (Chance::percent(10), Chance::percent(10));
    (faults.reordering, faults.corruption) = (Chance::percent(10), Chance::percent(10));
    faults.rate_limit = 1600.try_into().ok();

    for _ in 0..STEPS {
        for _ in 0..4 {
            let datagram = random.next_u64().to_le_bytes();
            let sent = probe.timed(|| network.link(Node(0)).send(Node(1), &datagram));
            ensure(sent.is_ok(), "a datagram was refused")?;
        }
        network.advance(Micros::from_millis(20));
        let mut buffer = [0; 8];
        while let Ok(Some(_)) = probe.timed(|| network.link(Node(1)).receive(&mut buffer)) {
            probe.encoded(&buffer);
        }
        probe.number(network.stats().lost);
        probe.step();
    }
    ensure(network.stats().delivered > 0, "nothing arrived")
}
