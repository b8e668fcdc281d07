//! Random rooms under every fault, which must agree once the network heals.
//!
//! `NET_SEEDS=7..8 cargo test -p rubblestep-tests --test net faults` repeats seed 7.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU32;

use rubblestep::Random;
use rubblestep::hal::{Chance, Faults, Micros, Node};
use rubblestep::net::*;

use crate::ledger::Deed;
use crate::party::{Party, config};

const TIMEOUT: u64 = 2000;

struct Trial<'a> {
    party: Party<'a>,
    dice: Random,
    shared: Config,
    /// Whether partitions may outlast the timeout.
    harsh: bool,
    heal_at: u64,
    /// No peer is killed or cut off before this, so that mild faults do not add up to a long one.
    calm_until: u64,
    nodes: u8,
    /// The number of each note that each node sent.
    sent: BTreeMap<u8, Vec<u64>>,
    notes: u64,
    /// The notes that travel in pieces.
    large: BTreeSet<u64>,
}

impl Trial<'_> {
    fn chance(&mut self, one_in: u32) -> bool {
        self.dice.below(one_in) == 0
    }

    fn below(&mut self, bound: u64) -> u64 {
        self.dice.below(bound as u32).into()
    }

    fn spoil_network(&mut self) {
        let mut faults = Faults::default();
        faults.delay = Micros::from_millis(self.below(120));
        faults.jitter = Micros::from_millis(self.below(80));
        faults.loss = Chance::percent(self.dice.below(20));
        faults.duplication = Chance::percent(self.dice.below(15));
        faults.reordering = Chance::percent(self.dice.below(15));
        faults.corruption = Chance::percent(self.dice.below(5));
        faults.rate_limit =
            NonZeroU32::new(self.dice.below(2) * (100_000 + self.dice.below(100_000)));
        self.party.simulator.network.faults = faults;
    }

    fn add_peer(&mut self, through: Option<u8>) {
        let mut config = self.shared;
        config.entropy = self.dice.next_u64();
        config.players = self.below(3) as u8;
        config.can_own = through.is_none() || !self.chance(5);
        config.window = [0, 2, 8, 24][self.below(4) as usize];
        config.input_delay = self.below(4) as u8;
        self.party.add(self.nodes, &config, through);
        self.nodes += 1;
    }

    fn play(&mut self, node: u8) {
        if self.chance(8) {
            let (local, input) = (self.below(2) as u8, self.below(4) as u8);
            self.party.peer(node).input(local, &input).ok();
        }
        if self.chance(15) {
            let len = if self.chance(12) {
                self.below(3000)
            } else {
                self.below(20)
            };
            let bytes = (0..len).map(|_| self.dice.next_u32() as u8).collect();
            self.notes += 1;
            self.large.extend((len > 900).then_some(self.notes));
            if self
                .party
                .peer(node)
                .act(&Deed::Note(self.notes, bytes))
                .is_ok()
            {
                self.sent.entry(node).or_default().push(self.notes);
            }
        }
    }

    fn upset(&mut self, now: u64, nodes: &[u8]) {
        let (node, other) = (
            nodes[self.below(nodes.len() as u64) as usize],
            self.below(self.nodes.into()) as u8,
        );
        let owner = nodes
            .iter()
            .copied()
            .find(|&node| self.party.peer(node).status() == Status::Owning);
        let victim = owner.filter(|_| self.chance(2)).unwrap_or(node);
        let calm = !self.harsh && now < self.calm_until;
        match self.dice.below(if calm { 2 } else { 7 }) {
            0 if self.nodes < 12 => self.add_peer(Some(node)),
            1 => self.spoil_network(),
            2 | 3 if nodes.len() > 2 => {
                self.party.simulator.remove(Node(victim));
                self.calm_until = now + if self.chance(3) { 0 } else { TIMEOUT };
            }
            4 if nodes.len() > 2 => self.party.peer(victim).leave(),
            5 | 6 => {
                if self.chance(2) {
                    self.party
                        .simulator
                        .network
                        .partition(&[Node(victim), Node(other)]);
                } else {
                    self.party
                        .simulator
                        .network
                        .block(Node(victim), Node(other));
                }
                self.heal_at = now + self.below(if self.harsh { 3 * TIMEOUT } else { TIMEOUT / 4 });
                self.calm_until = self.heal_at + TIMEOUT / 2;
            }
            _ => {}
        }
    }

    fn run(&mut self) {
        self.spoil_network();
        self.add_peer(None);
        (0..1 + self.below(4)).for_each(|_| self.add_peer(Some(0)));
        for now in (0..10_000).step_by(25) {
            let nodes = self.party.nodes();
            nodes.iter().for_each(|&node| self.play(node));
            if now > 1000 && self.chance(25) {
                self.upset(now, &nodes);
            }
            if now >= self.heal_at {
                self.party.simulator.network.heal();
            }
            self.party.advance();
        }
        self.party.simulator.network.heal();
        self.party.simulator.network.faults = Faults::default();
        self.party.run(TIMEOUT + 500);
    }

    /// Gives the number of rooms, and of actions that were lost.
    fn judge(&mut self) -> (usize, usize) {
        let hashes = self.party.drain();
        let rooms: BTreeSet<u64> = hashes.values().copied().collect();
        let owners = hashes
            .keys()
            .filter(|&&node| self.party.peer(node).status() == Status::Owning);
        assert_eq!(
            owners.count(),
            rooms.len(),
            "all who follow one owner agree: {hashes:?}"
        );
        assert!(
            self.harsh || rooms.len() <= 1,
            "short faults part no room: {hashes:?}"
        );
        let mut lost = 0;
        for node in self.party.nodes() {
            let (status, witness) = (self.party.peer(node).status(), &self.party.witnesses[&node]);
            let sent = self.sent.remove(&node).unwrap_or_default();
            assert_eq!(
                sent.len(),
                witness.outcomes.len(),
                "node {node} hears how each action ended"
            );
            if let Status::Ended(why) = status {
                let fair = matches!(why, End::Left(Departure::Quit) | End::Full | End::NoAnswer);
                assert!(
                    fair || (self.harsh
                        && matches!(why, End::Left(Departure::Absent | Departure::TooSlow))),
                    "node {node}: {why}"
                );
                continue;
            }
            assert!(
                self.harsh || !witness.afresh,
                "short faults evict nobody: node {node}"
            );
            let notes = self.party.notes(node);
            assert_eq!(
                notes.len(),
                BTreeSet::from_iter(&notes).len(),
                "no action is doubled"
            );
            for (number, &outcome) in sent
                .iter()
                .zip(&witness.outcomes)
                .filter(|_| !witness.afresh)
            {
                let expected = match notes.contains(number) {
                    true if number % 5 == 0 => Outcome::Refused,
                    true => Outcome::Committed,
                    // One that is spread too far is refused before the game sees it.
                    false if outcome == Outcome::Refused && self.large.contains(number) => outcome,
                    false => Outcome::Lost,
                };
                assert_eq!(outcome, expected, "note {number} of node {node}");
                lost += usize::from(outcome == Outcome::Lost);
            }
        }
        (rooms.len(), lost)
    }
}

fn trial(seed: u64, wires: &mut Wires) -> (usize, usize) {
    let (mut dice, mut shared) = (Random::new(seed), config(0));
    shared.capacity = Capacity::new(3 + dice.below(5) as u8, 3100);
    shared.capacity.queue_bytes = 2048 << dice.below(3);
    shared.tick_rate = [10, 20, 30][dice.below(3) as usize];
    shared.timeout = Micros::from_millis(TIMEOUT);
    let mut party = Party::new(seed, wires);
    party.step = Micros::from_millis(25);
    let (harsh, sent) = (seed.is_multiple_of(3), BTreeMap::new());
    let mut trial = Trial {
        party,
        dice,
        shared,
        harsh,
        heal_at: 0,
        calm_until: 0,
        nodes: 0,
        sent,
        notes: 0,
        large: BTreeSet::new(),
    };
    trial.run();
    trial.judge()
}

#[test]
fn every_room_reaches_the_hash_of_its_stream() {
    let seeds = std::env::var("NET_SEEDS").unwrap_or("0..300".into());
    let (first, end) = seeds
        .split_once("..")
        .expect("NET_SEEDS is a range such as 0..10000");
    let seeds = first.parse::<u64>().unwrap()..end.parse().unwrap();
    let (mut failed, mut parted, mut lost, mut wires) = (Vec::new(), 0, 0, Wires::new(128));
    for seed in seeds.clone() {
        match std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| trial(seed, &mut wires))) {
            Ok((rooms, actions)) => {
                (parted, lost) = (parted + usize::from(rooms > 1), lost + actions)
            }
            Err(_) => {
                eprintln!("repeat with NET_SEEDS={seed}..{}", seed + 1);
                failed.push(seed);
            }
        }
    }
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
    println!("{parted} runs ended in separate rooms; {lost} actions were reported lost");
    assert!(
        seeds.count() < 300 || (parted > 0 && lost > 0),
        "the faults are too mild to show anything"
    );
}

/// Each of these once failed, by a coincidence too rare for the usual seeds.
#[test]
fn rare_handovers_keep_the_room_whole() {
    for seed in [3676, 12676, 13304, 13471, 15481] {
        trial(seed, &mut Wires::new(128));
    }
}
