//! Random rooms under every fault, which must agree once the network heals.
//!
//! `NET_SEEDS=7..8 cargo test -p rubblestep-tests --test net faults` repeats seed 7.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU32;
use std::ops::Range;

use rubblestep::game::Focus;
use rubblestep::hal::{Chance, Faults, Micros, Node};
use rubblestep::net::*;
use rubblestep::{Fx, Random};

use crate::ledger::Deed;
use crate::party::{Party, Peer, config};

const TIMEOUT: u64 = 2000;
/// Stands among the numbers of notes for the one other action.
const ROCK: u64 = 0;

/// None, or one near the origin that pays for anything from no body to some dozens.
pub fn any_focus(dice: &mut Random) -> Option<Focus> {
    let centre = dice.direction() * Fx::from_int(dice.range(0..=30));
    let mut focus = Focus::new(centre, Fx::from_int(dice.range(0..=40)));
    focus.budget = (1 << dice.below(9)) - 1;
    (dice.below(5) > 0).then_some(focus)
}

pub fn spoilt_network(dice: &mut Random) -> Faults {
    let mut faults = Faults::default();
    faults.delay = Micros::from_millis(dice.below(120).into());
    faults.jitter = Micros::from_millis(dice.below(80).into());
    faults.loss = Chance::percent(dice.below(20));
    faults.duplication = Chance::percent(dice.below(15));
    faults.reordering = Chance::percent(dice.below(15));
    faults.corruption = Chance::percent(dice.below(5));
    faults.rate_limit = NonZeroU32::new(dice.below(2) * (100_000 + dice.below(100_000)));
    faults
}

/// Runs `trial` on the seeds that `NET_SEEDS` names, or else the `usual` ones, and gives their count.
pub fn for_each_seed(usual: Range<u64>, mut trial: impl FnMut(u64)) -> usize {
    let seeds = std::env::var("NET_SEEDS").map_or(usual, |seeds| {
        let (first, end) = seeds
            .split_once("..")
            .expect("NET_SEEDS is a range such as 0..10000");
        first.parse().unwrap()..end.parse().unwrap()
    });
    let fails = |&seed: &u64| {
        let failed =
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| trial(seed))).is_err();
        if failed {
            eprintln!("repeat with NET_SEEDS={seed}..{}", seed + 1);
        }
        failed
    };
    let failed: Vec<u64> = seeds.clone().filter(fails).collect();
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
    seeds.count()
}

struct Trial<'a> {
    party: Party<'a>,
    dice: Random,
    /// Apart from the other dice, so that a seed has the same faults with a focus and without.
    focus_dice: Option<Random>,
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
    /// Each is corrupted once at most. Most that can own never are, so most runs stay untainted.
    corruptible: BTreeSet<u8>,
    /// The peers that can own, and have not been told to leave.
    successors: BTreeSet<u8>,
    /// A peer that gets no updates, and when it wakes.
    suspended: Option<(u8, Box<Peer<'a>>, u64)>,
}

impl Trial<'_> {
    fn chance(&mut self, one_in: u32) -> bool {
        self.dice.below(one_in) == 0
    }

    fn below(&mut self, bound: u64) -> u64 {
        self.dice.below(bound as u32).into()
    }

    fn spoil_network(&mut self) {
        self.party.simulator.network.faults = spoilt_network(&mut self.dice);
        self.party.link_fails_one_in = [0, 0, 10, 40][self.below(4) as usize];
    }

    /// The owner is spared, as its state is the room's by definition.
    fn corrupt(&mut self, node: u8) {
        if self.party.peer(node).status() == Status::Following && self.corruptible.remove(&node) {
            self.party.scramble(node);
        }
    }

    fn add_peer(&mut self, through: Option<u8>) {
        let mut config = self.shared;
        config.entropy = self.dice.next_u64();
        config.players = self.below(3) as u8;
        config.can_own = through.is_none() || !self.chance(4);
        if !config.can_own || self.chance(4) {
            self.corruptible.insert(self.nodes);
        }
        self.successors.extend(config.can_own.then_some(self.nodes));
        config.window = [0, 2, 8, 24][self.below(4) as usize];
        config.input_delay = self.below(4) as u8;
        self.party.add(self.nodes, &config, through);
        self.nodes += 1;
    }

    fn play(&mut self, node: u8) {
        if self.chance(100) {
            self.corrupt(node);
        }
        if let Some(dice) = &mut self.focus_dice
            && dice.below(20) == 0
        {
            self.party.peer(node).set_focus(any_focus(dice));
        }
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
        match self.dice.below(if calm { 2 } else { 8 }) {
            0 if self.nodes < 12 => self.add_peer(Some(node)),
            1 => self.spoil_network(),
            2 | 3 if nodes.len() > 2 => {
                self.party.simulator.remove(Node(victim));
                self.calm_until = now + if self.chance(3) { 0 } else { TIMEOUT };
            }
            4 if nodes.len() > 2 => {
                self.successors.remove(&victim);
                self.party.peer(victim).leave();
            }
            7 if nodes.len() > 1 && self.suspended.is_none() => {
                let wakes = now + self.below(if self.harsh { 3 * TIMEOUT } else { TIMEOUT / 4 });
                self.suspended = self
                    .party
                    .simulator
                    .remove(Node(victim))
                    .map(|it| (victim, it, wakes));
                self.calm_until = wakes + TIMEOUT / 2;
            }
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

    fn wake(&mut self, now: u64) {
        if let Some((node, room, _)) = self.suspended.take_if(|it| it.2 <= now) {
            self.party.simulator.insert(Node(node), *room);
        }
    }

    /// A peer that knows that it has desynced may take over only if no sound one could.
    fn advance(&mut self) {
        let was_tainted = self.party.is_tainted();
        self.party.advance();
        let knowingly = self
            .party
            .witnesses
            .values()
            .any(|it| it.took_over_knowingly);
        if knowingly && !was_tainted && !self.harsh {
            for node in self.party.nodes() {
                let is_sound =
                    !self.party.witnesses[&node].corrupt && self.successors.contains(&node);
                let room = self.party.peer(node);
                room.confirmed_state();
                // A joiner can take over only once its stream has its own joining.
                let is_member = room.peers().any(|(id, _)| Some(id) == room.me());
                assert!(
                    !(is_sound && is_member && room.is_confirmed()),
                    "node {node} is overwritten"
                );
            }
        }
    }

    fn run(&mut self) {
        self.spoil_network();
        self.add_peer(None);
        self.party.advance();
        // With a rock in it, the state is large enough to be mended by a patch.
        if self.chance(2) {
            self.party.peer(0).act(&Deed::Rock(12)).unwrap();
            self.sent.entry(0).or_default().push(ROCK);
        }
        (0..1 + self.below(4)).for_each(|_| self.add_peer(Some(0)));
        for now in (0..10_000).step_by(25) {
            self.wake(now);
            let nodes = self.party.nodes();
            nodes.iter().for_each(|&node| self.play(node));
            if now > 1000 && self.chance(25) {
                self.upset(now, &nodes);
            }
            if now >= self.heal_at {
                self.party.simulator.network.heal();
            }
            self.advance();
        }
        self.wake(u64::MAX);
        self.party.link_fails_one_in = 0;
        self.party.simulator.network.heal();
        self.party.simulator.network.faults = Faults::default();
        (0..(TIMEOUT + 500) / 25).for_each(|_| self.advance());
    }

    /// Gives whether the room parted, the numbers of lost actions and of repairs, and whether a
    /// corrupt peer took over.
    fn judge(&mut self) -> [u64; 4] {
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
        // Once a corrupt peer has taken over, no offline run tells how actions should have ended.
        let (nodes, is_tainted) = (self.party.nodes(), self.party.is_tainted());
        for node in nodes.into_iter().filter(|_| !is_tainted) {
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
                .filter(|&(&number, _)| number != ROCK && !witness.afresh)
            {
                let expected = match notes.contains(number) {
                    true if number % 5 == 0 => Outcome::Refused,
                    true => Outcome::Committed,
                    // One that is spread too far is refused before the game sees it.
                    false if outcome == Outcome::Refused && self.large.contains(number) => outcome,
                    false => Outcome::Lost,
                };
                assert_eq!(outcome, expected, "note {number} of node {node}");
                lost += u64::from(outcome == Outcome::Lost);
            }
        }
        let repairs = self
            .party
            .simulator
            .peers()
            .map(|(_, room)| room.stats().repairs)
            .sum();
        [
            (rooms.len() > 1).into(),
            lost,
            repairs,
            self.party.is_tainted().into(),
        ]
    }
}

fn trial(seed: u64, wires: &mut Wires, has_focus: bool) -> [u64; 4] {
    let (mut dice, mut shared) = (Random::new(seed), config(0));
    shared.capacity = Capacity::new(3 + dice.below(5) as u8, 3100);
    shared.capacity.queue_bytes = 2048 << dice.below(3);
    shared.tick_rate = [10, 20, 30, 60][dice.below(4) as usize];
    shared.hash_interval = [1, 1, 7, 30][dice.below(4) as usize];
    shared.timeout = Micros::from_millis(TIMEOUT);
    let mut party = Party::new(seed, wires);
    party.step = Micros::from_millis(25);
    let (harsh, sent) = (seed.is_multiple_of(3), BTreeMap::new());
    let mut trial = Trial {
        party,
        dice,
        focus_dice: has_focus.then(|| Random::new(!seed)),
        shared,
        harsh,
        heal_at: 0,
        calm_until: 0,
        nodes: 0,
        sent,
        notes: 0,
        large: BTreeSet::new(),
        corruptible: BTreeSet::new(),
        successors: BTreeSet::new(),
        suspended: None,
    };
    trial.run();
    trial.judge()
}

/// In each, a peer that was being repaired once split the room, held it up, overwrote it or was dropped.
#[test]
fn seeds_that_once_failed_pass() {
    let wires = &mut Wires::new(128);
    for seed in [
        325, 502, 911, 1994, 2662, 2840, 4103, 20323, 27197, 27635, 35306, 47948,
    ] {
        trial(seed, wires, false);
    }
}

#[test]
fn every_room_reaches_the_hash_of_its_stream() {
    let (mut totals, mut wires) = ([0; 4], Wires::new(128));
    let count = for_each_seed(0..300, |seed| {
        let counts = trial(seed, &mut wires, true);
        totals = [0, 1, 2, 3].map(|at| totals[at] + counts[at]);
    });
    let [parted, lost, repairs, tainted] = totals;
    println!(
        "{parted} runs ended in separate rooms; {lost} actions were lost; {repairs} desyncs were repaired; in {tainted} runs a corrupt peer took over"
    );
    assert!(
        count < 300 || (!totals.contains(&0) && tainted < count as u64 / 10),
        "the faults are too mild, or too harsh, to show anything"
    );
}
