//! Datagrams that no honest peer sends. The wire format is worked out here a second time, so that
//! nonsense can be given a valid tag.

use std::hash::Hasher;

use rubblestep::game::Play;
use rubblestep::hal::{Micros, Node};
use rubblestep::hybrid::ClientPhysics;
use rubblestep::net::*;
use rubblestep::{Limits, Random};
use siphasher::sip::SipHasher24;

use crate::ledger::{Deed, Ledger, play};
use crate::party::config;
use crate::yard::{self, Wish};

const ROOM_KEY: [u8; 16] = *b"sixteen bytes...";

fn tag(key: &[u8; 16], context: u64, bytes: &[u8]) -> u64 {
    let mut hasher = SipHasher24::new_with_key(key);
    hasher.write(&context.to_le_bytes());
    hasher.write(bytes);
    hasher.finish()
}

/// An owner and a follower, with every datagram passing through the test's hands.
struct Pair<R: Replica> {
    peers: [Room<'static, R, Node>; 2],
    now: Micros,
    key: [u8; 16],
    departures: Vec<Departure>,
}

impl Pair<Play<'static, Ledger>> {
    fn new() -> Self {
        Self::of(|| play(16))
    }
}

impl<R: Replica> Pair<R> {
    fn of(state: impl Fn() -> R) -> Self {
        let mut peers = [0, 1].map(|entropy| {
            let mut config = config(entropy);
            (config.capacity, config.hash_interval) = (Capacity::new(2, 4000), 3);
            (config.snapshot_bytes, config.reports) = (20_000, true);
            Room::owned(state(), &config).unwrap()
        });
        peers[0].host().unwrap();
        peers[1].join(Node(0));
        Self {
            peers,
            now: Micros::ZERO,
            key: ROOM_KEY,
            departures: Vec::new(),
        }
    }

    /// Lets `meddle` change each datagram before its tag is put on again.
    fn exchange(&mut self, meddle: &mut dyn FnMut(usize, &mut Vec<u8>)) -> Vec<(usize, Vec<u8>)> {
        self.now = self.now + Micros::from_millis(20);
        let (mut passed, buffer) = (Vec::new(), &mut [0; MAX_DATAGRAM]);
        for from in 0..2 {
            self.peers[from].advance(self.now, |event| {
                if let Event::Confirmed(Step::Left(_, why)) = event {
                    self.departures.push(why);
                }
            });
            while let Some((_, len)) = self.peers[from].transmit(buffer) {
                let mut datagram = buffer[..len - 8].to_vec();
                let (key, context) = match datagram[..] {
                    [0, low, high, ..] => (
                        self.key,
                        u64::from(u16::from_le_bytes([low, high])) << 1 | u64::from(from == 0),
                    ),
                    _ => (ROOM_KEY, 0),
                };
                meddle(from, &mut datagram);
                self.learn_key(&datagram);
                datagram.extend(tag(&key, context, &datagram).to_le_bytes());
                self.peers[1 - from].receive(self.now, Node(from as u8), &datagram, |_| ());
                passed.push((from, datagram));
                assert!(passed.len() < 100, "an update sends a bounded amount");
            }
        }
        passed
    }

    fn learn_key(&mut self, datagram: &[u8]) {
        // The marker, the version, the nonce, the kind of greeting, and the cookie's two numbers.
        let join = postcard::from_bytes::<(u8, u8, u64, u8, u64, u64)>(datagram);
        if let Ok((b'R', _, nonce, 2, _, cookie)) = join {
            let seed = [cookie.to_le_bytes(), nonce.to_le_bytes()].concat();
            let halves = [u64::MAX, u64::MAX - 1]
                .map(|context| tag(&ROOM_KEY, context, &seed).to_le_bytes());
            self.key = halves.concat().try_into().unwrap();
        }
    }

    fn run(&mut self, rounds: usize) -> Vec<(usize, Vec<u8>)> {
        (0..rounds)
            .flat_map(|_| self.exchange(&mut |_, _| ()))
            .collect()
    }
}

fn mutate(dice: &mut Random, datagram: &mut Vec<u8>) {
    let at = (3 + dice.below(datagram.len() as u32) as usize
        % datagram.len().saturating_sub(3).max(1))
    .min(datagram.len());
    match dice.below(6) {
        0 => datagram.truncate(at),
        1 => datagram.extend((0..dice.below(40)).map(|_| dice.below(9) as u8)),
        2 => drop(datagram.splice(
            at..(at + 1).min(datagram.len()),
            [255, 255, 255, 255, 255, 255, 255, 255, 255, 1],
        )),
        3 => datagram
            .iter_mut()
            .skip(at)
            .take(1)
            .for_each(|byte| *byte = dice.below(10) as u8),
        _ => datagram
            .iter_mut()
            .skip(at)
            .take(1)
            .for_each(|byte| *byte ^= 1 << dice.below(8)),
    }
}

#[test]
fn nonsense_behind_a_valid_tag_never_panics() {
    let (mut malformed, mut misbehaved) = (0, 0);
    for seed in 0..1500 {
        let (mut pair, mut dice) = (Pair::new(), Random::new(seed));
        let (liar, start, rarity) = (dice.below(2) as usize, dice.below(15), 1 + dice.below(6));
        for round in 0..50 {
            for peer in &mut pair.peers {
                peer.input(0, &(dice.below(2) as u8)).unwrap();
                peer.act(&Deed::Note(
                    round.into(),
                    vec![1; [3, 3, 3, 2500][dice.below(4) as usize]],
                ))
                .ok();
            }
            pair.exchange(&mut |from, datagram| {
                if from == liar && round >= start && dice.below(rarity) == 0 {
                    mutate(&mut dice, datagram);
                }
            });
        }
        assert_eq!(pair.peers[0].status(), Status::Owning, "seed {seed}");
        assert!(pair.peers[0].tick() >= 58, "seed {seed}");
        malformed += u32::from(pair.peers[1].status() == Status::Ended(End::Malformed));
        misbehaved += u32::from(pair.departures.contains(&Departure::Misbehaved));
    }
    assert!(
        malformed > 50 && misbehaved > 50,
        "the nonsense got past the tag {malformed} and {misbehaved} times"
    );
}

/// Plays 45 rounds, of which those from the fifteenth on are lied in.
fn lie<R: Replica>(pair: &mut Pair<R>, seed: u64, mut play: impl FnMut(&mut Pair<R>, u32)) {
    let mut dice = Random::new(seed);
    let (liar, start, rarity) = (
        dice.below(2) as usize,
        15 + dice.below(20),
        1 + dice.below(3),
    );
    for round in 0..45 {
        play(pair, round);
        pair.exchange(&mut |from, datagram| {
            if from == liar && round >= start && datagram[0] == 0 && dice.below(rarity) == 0 {
                mutate(&mut dice, datagram);
            }
        });
    }
    assert!(
        pair.peers[0].status() == Status::Owning && pair.peers[0].tick() >= 50,
        "seed {seed}"
    );
}

#[test]
fn nonsense_in_a_repair_never_panics() {
    let mut mended = 0;
    for seed in 0..400 {
        let mut pair = Pair::new();
        lie(&mut pair, seed, |pair, round| match round {
            1 => drop(pair.peers[0].act(&Deed::Rock(12)).unwrap()),
            13 => assert!(
                pair.peers[1]
                    .confirmed_state()
                    .apply(Step::Action(PeerId(1), &[1]), &mut |_| ())
            ),
            _ => {}
        });
        mended += pair.peers[1].stats().repairs.min(1);
    }
    assert!((100..390).contains(&mended), "{mended} of 400 were mended");
}

#[test]
fn nonsense_in_a_hybrid_room_never_panics() {
    let mut misled = 0;
    for seed in 0..600 {
        let physics = [ClientPhysics::BuiltIn, ClientPhysics::Glide][seed as usize % 2];
        let mut pair = Pair::of(|| yard::play(&Limits::new(64, 16), physics));
        lie(&mut pair, seed, |pair, round| {
            let at = [round as i32 % 9, 0, 9];
            let wishes = [
                Wish::Spawn(at, [3; 3]),
                Wish::Tie,
                Wish::Embody(1, at),
                Wish::Write(1, Some(round)),
                Wish::Echo(1),
                Wish::Hole(at, 2),
            ];
            pair.peers[0]
                .act(&wishes[round as usize % wishes.len()])
                .ok();
            pair.peers[1].input(0, &((round / 8) as i8)).unwrap();
        });
        misled += u32::from(pair.peers[1].stats().desync_found_tick.is_some());
    }
    assert!(misled > 20, "only {misled} clients were misled");
}

#[test]
fn old_altered_and_untagged_datagrams_are_dropped() {
    let mut pair = Pair::new();
    let passed = pair.run(30);
    assert_eq!(pair.peers[1].status(), Status::Following);
    for (from, datagram) in passed.into_iter().filter(|(_, datagram)| datagram[0] == 0) {
        let peer = &mut pair.peers[1 - from];
        let (before, mut renumbered) = (peer.stats().dropped, datagram.clone());
        renumbered[2] += 1;
        for bad in [
            &datagram,
            &renumbered,
            &renumbered[..renumbered.len() - 8],
            &[0],
            &[],
        ] {
            peer.receive(pair.now, Node(from as u8), bad, |_| ());
        }
        assert_eq!(peer.stats().dropped, before + 5);
    }
}

#[test]
fn an_unproven_address_gets_no_more_than_it_sent_and_no_entry() {
    let mut pair = Pair::new();
    let calls: Vec<_> = pair
        .run(30)
        .into_iter()
        .filter(|(from, it)| *from == 1 && it[0] != 0)
        .collect();
    pair.peers[1].leave();
    pair.run(30);
    let (owner, buffer, mut answered) = (&mut pair.peers[0], &mut [0; MAX_DATAGRAM], 0);
    for (from, (_, call)) in [1, 7]
        .into_iter()
        .flat_map(|from| calls.iter().map(move |call| (from, call)))
    {
        for len in 0..=call.len() {
            pair.now = pair.now + Micros::from_millis(20);
            owner.receive(pair.now, Node(from), &call[..len], |_| ());
            owner.advance(pair.now, |_| ());
            let replies: usize = std::iter::from_fn(|| owner.transmit(buffer))
                .map(|(_, len)| len)
                .sum();
            assert!(replies <= len && owner.peers().count() == 1);
            answered += replies;
        }
    }
    assert!(answered > 0);
}

#[test]
fn a_peer_cannot_speak_for_another() {
    // An input entry is its kind, peer, player, length and byte.
    for forged in [[2, 2, 0, 1, 99], [2, 1, 0, 1, 99]] {
        let mut pair = Pair::new();
        pair.run(30);
        pair.peers[1].input(0, &99).unwrap();
        for _ in 0..20 {
            pair.exchange(&mut |_, datagram| {
                if let Some(at) = datagram.windows(5).position(|it| it == [2, 2, 1, 1, 99]) {
                    datagram[at..at + 5].copy_from_slice(&forged);
                }
            });
        }
        assert_eq!(
            pair.peers[1].status(),
            Status::Ended(End::Left(Departure::Misbehaved))
        );
        assert_eq!(pair.peers[0].state().game().held, [0; 32]);
    }
}

#[test]
fn peers_of_different_protocols_say_so_whatever_the_rest_of_a_greeting_holds() {
    let mut pair = Pair::new();
    // Each is shown the other's greetings as those of version 9.
    for _ in 0..3 {
        pair.exchange(&mut |_, datagram| {
            assert_eq!(datagram[0], b'R');
            let (_, rest) = postcard::take_from_bytes::<(u8, u8, u64)>(datagram).unwrap();
            let body = datagram.len() - rest.len();
            datagram[1] = 9;
            datagram[body..].fill(0xEE);
        });
    }
    assert_eq!(pair.peers[1].status(), Status::Ended(End::Protocol(9)));
}
