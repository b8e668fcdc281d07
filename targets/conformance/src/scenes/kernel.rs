//! A host that is changed in every way and sometimes rewound, and a replica that follows it.

use rubblestep::{Fx, Kernel, Random};

use crate::observe::reason;
use crate::probe::{Outcome, Probe, Stage, ensure};
use crate::yard::{self, Change};

const STEPS: u32 = 64;

pub(super) fn run(
    Stage {
        mut random, memory, ..
    }: Stage<'_>,
    probe: &mut Probe<'_>,
) -> Outcome {
    let [host, replica] = &mut yard::pair(memory)?;
    yard::build(&mut host.edit(), &mut random).map_err(reason)?;
    for step in 0..STEPS {
        if step % 8 == 7 {
            change_and_rewind(host, &mut random, probe)?;
        }
        let change = Change::any(host, &mut random);
        let (outcome, hash) = probe.timed(|| (change.make(&mut host.edit()), host.hash()));
        probe.outcome(outcome);
        probe.number(host.state_hash());
        probe.events(host);
        look_around(host, &mut random, probe);

        probe.encoded(host.commands());
        replica.edit().apply(host.commands()).map_err(reason)?;
        host.clear_commands();
        ensure(replica.hash() == hash, "the replica has left the host")?;
        probe.step();
    }
    ensure(host.totals().removed > 0, "nothing was cut")
}

fn change_and_rewind(host: &mut Kernel<'_>, random: &mut Random, probe: &mut Probe<'_>) -> Outcome {
    let (before, mark) = (host.state_hash(), host.mark());
    let change = Change::any(host, random);
    probe.outcome(change.make(&mut host.edit()));
    probe.number(host.state_hash());
    // A change that outran the journal stands, and reaches the replica with the next one.
    let restored = host.edit().restore(&mark);
    probe.outcome(restored);
    ensure(
        restored.is_err() || host.state_hash() == before,
        "a rewind left a trace",
    )
}

fn look_around(host: &Kernel<'_>, random: &mut Random, probe: &mut Probe<'_>) {
    let Some((body, _, at)) = yard::any_spot(host, random) else {
        return;
    };
    probe.body(body);
    let away = random.direction() * Fx::from_int(40);
    if let Some(hit) = host.cast_ray(at + away, -away, Fx::from_int(50)) {
        probe.voxel(hit.voxel);
        probe.fixed(&[hit.distance]);
        probe.fixed(&hit.normal.to_array());
    }
}
