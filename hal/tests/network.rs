//! Each fault of the simulated network, measured.

use rubblestep_hal::{Chance, Faults, Link, LinkError, Micros, Network, Node, Slot};

const COUNT: u32 = 4000;
type Three<'a> = Network<'a, 3, 8>;

/// Sends one numbered datagram a millisecond, and gives each arrival's millisecond and number.
fn arrivals(seed: u64, set: impl Fn(&mut Faults)) -> Vec<(u32, u32)> {
    let mut slots = vec![Slot::EMPTY; 3 * 2000];
    let mut network = Three::new(seed, &mut slots);
    set(&mut network.faults);
    let (mut all, mut buffer) = (Vec::new(), [0; 4]);
    for now in 0..COUNT + 2000 {
        if now < COUNT {
            network
                .link(Node(0))
                .send(Node(1), &now.to_le_bytes())
                .unwrap();
        }
        while let Some(got) = network.link(Node(1)).receive(&mut buffer).unwrap() {
            assert_eq!(got, (Node(0), 4));
            all.push((now, u32::from_le_bytes(buffer)));
        }
        network.advance(Micros::from_millis(1));
    }
    assert_eq!(network.stats().overflowed, 0);
    all
}

/// A tenth of `COUNT`, within four standard deviations.
#[track_caller]
fn assert_a_tenth(count: usize) {
    assert!((324..=476).contains(&count), "{count}");
}

#[test]
fn delay_alone_keeps_order_and_time() {
    let got = arrivals(1, |faults| faults.delay = Micros::from_millis(30));
    assert!(
        got.into_iter()
            .eq((0..COUNT).map(|number| (number + 30, number)))
    );
}

#[test]
fn jitter_spreads_over_its_whole_range() {
    let got = arrivals(1, |faults| {
        (faults.delay, faults.jitter) = (Micros(30_000), Micros(20_000))
    });
    let delays = || got.iter().map(|(now, sent)| now - sent);
    assert!(delays().min() <= Some(31) && delays().all(|delay| delay >= 30));
    assert_eq!(
        (delays().max(), delays().sum::<u32>() / COUNT),
        (Some(50), 40)
    );
}

#[test]
fn loss_and_duplication_keep_their_rates() {
    assert_a_tenth(COUNT as usize - arrivals(2, |f| f.loss = Chance::percent(10)).len());
    assert_a_tenth(arrivals(3, |f| f.duplication = Chance::percent(10)).len() - COUNT as usize);
    assert!(arrivals(4, |f| f.loss = Chance::percent(100)).is_empty());
}

#[test]
fn reordering_overtakes_and_loses_nothing() {
    let got = arrivals(5, |faults| faults.reordering = Chance::percent(10));
    assert_a_tenth(got.iter().filter(|(now, sent)| now > sent).count());
    let mut numbers: Vec<_> = got.iter().map(|got| got.1).collect();
    assert!(numbers.windows(2).filter(|pair| pair[0] > pair[1]).count() > 280);
    numbers.sort_unstable();
    assert!(numbers.into_iter().eq(0..COUNT));
}

#[test]
fn corruption_flips_one_bit() {
    let got = arrivals(6, |faults| faults.corruption = Chance::per_million(100_000));
    assert!(got.iter().all(|(now, sent)| (now ^ sent).count_ones() <= 1));
    assert_a_tenth(got.iter().filter(|(now, sent)| now != sent).count());
}

#[test]
fn the_rate_limit_queues_for_a_second_and_then_drops() {
    let got = arrivals(7, |faults| faults.rate_limit = 1000.try_into().ok());
    assert!(got.windows(2).all(|pair| pair[1].0 - pair[0].0 == 4));
    assert_eq!(got.iter().map(|(now, sent)| now - sent).max(), Some(1004));
    assert_eq!(got.len(), 1250);
}

#[test]
fn a_seed_repeats_its_faults() {
    let set =
        |faults: &mut Faults| (faults.loss, faults.jitter) = (Chance::percent(5), Micros(9000));
    assert_eq!(arrivals(8, set), arrivals(8, set));
    assert_ne!(arrivals(8, set), arrivals(9, set));
}

fn reaches(network: &mut Three<'_>, from: u8, to: u8) -> bool {
    network.link(Node(from)).send(Node(to), b"hi").unwrap();
    network
        .link(Node(to))
        .receive(&mut [0; 8])
        .unwrap()
        .is_some()
}

#[test]
fn partitions_part_and_heal() {
    let mut slots = [Slot::EMPTY; 3];
    let network = &mut Three::new(0, &mut slots);
    network.partition(&[Node(0)]);
    assert!(!reaches(network, 0, 1) && !reaches(network, 2, 0) && reaches(network, 1, 2));
    network.heal();
    network.block(Node(1), Node(0));
    assert!(reaches(network, 0, 1) && !reaches(network, 1, 0));
    assert_eq!(network.stats().unreachable, 3);
}

#[test]
fn what_does_not_fit_is_counted() {
    let mut slots = [Slot::EMPTY; 3];
    let mut network = Three::new(0, &mut slots);
    assert_eq!(
        network.link(Node(0)).send(Node(1), &[0; 9]),
        Err(LinkError::TooLong)
    );
    assert_eq!(
        network.link(Node(3)).send(Node(1), b"hi"),
        Err(LinkError::Closed)
    );
    for to in [1, 1, 200] {
        network.link(Node(0)).send(Node(to), b"hi").unwrap();
    }
    assert_eq!(network.link(Node(1)).receive(&mut [0; 1]), Ok(None));
    assert_eq!(
        (network.stats().overflowed, network.stats().unreachable),
        (2, 1)
    );
}
