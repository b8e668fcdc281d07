//! Two peers join, play and repair a desync, while their datagrams are edited behind valid tags.
//! Debug assertions check both rooms' invariants in every update.

#![no_main]

use std::hash::Hasher;

use rubblestep::game::{Context, Game, Play};
use rubblestep::hal::{Micros, Node};
use rubblestep::net::{Capacity, Config, Key, MAX_DATAGRAM, PeerId, Room};
use rubblestep::{Limits, Random, World};
use rubblestep_fuzz::Edit;
use siphasher::sip::SipHasher24;

const ROOM_KEY: [u8; 16] = [7; 16];

/// Its state is large enough to be repaired by a Merkle diff.
#[derive(Default, serde::Serialize, serde::Deserialize)]
struct Notes(Vec<u8>);

impl Game for Notes {
    const NAME: &str = "notes";
    type Input = u8;
    type Action = Vec<u8>;
    type Event = ();

    fn tick(&mut self, _: &mut Context<Self>) {}

    fn act(&mut self, _: &mut Context<Self>, _: PeerId, note: Vec<u8>) -> bool {
        self.0 = note;
        true
    }
}

fn tag(key: &[u8; 16], context: u64, bytes: &[u8]) -> [u8; 8] {
    let mut hasher = SipHasher24::new_with_key(key);
    hasher.write(&[&context.to_le_bytes(), bytes].concat());
    hasher.finish().to_le_bytes()
}

/// The connection's key, if `datagram` is the greeting that returns a cookie.
fn overhear(datagram: &[u8]) -> Option<[u8; 16]> {
    let (b'R', _, nonce, 2, _, cookie) =
        postcard::from_bytes::<(u8, u8, u64, u8, u64, u64)>(datagram).ok()?
    else {
        return None;
    };
    let seed = (u128::from(nonce) << 64 | u128::from(cookie)).to_le_bytes();
    [u64::MAX, u64::MAX - 1]
        .map(|it| tag(&ROOM_KEY, it, &seed))
        .concat()
        .try_into()
        .ok()
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut rooms = [0, 1].map(|entropy| {
        let mut config = Config::new(Key::new(ROOM_KEY), entropy);
        (config.capacity, config.hash_interval) = (Capacity::new(2, 2000), 4);
        (config.snapshot_bytes, config.timeout) = (12_000, Micros::from_millis(400));
        let world = World::owned(&Limits::new(0, 0)).unwrap();
        Room::owned(Play::owned(Notes::default(), world, 16).unwrap(), &config).unwrap()
    });
    rooms[0].host().unwrap();
    rooms[1].join(Node(0));
    let (mut key, mut count, mut dice) = (ROOM_KEY, 0, Random::new(1));
    let noise: Vec<u8> = (0..1800).map(|_| dice.next_u32() as u8).collect();
    for round in 0..50u8 {
        let now = Micros::from_millis(30 * u64::from(round));
        _ = rooms[1].input(0, &(round / 4));
        match round {
            8 => _ = rooms[1].act(&noise),
            16 => *rooms[1].confirmed_state().world_mut().random() = Random::new(5),
            34 => _ = rooms[1].act(&vec![1]),
            42 => rooms[0].leave(),
            _ => {}
        }
        for from in 0..2 {
            rooms[from].advance(now, |_| ());
            let buffer = &mut [0; MAX_DATAGRAM];
            while let Some((_, len)) = rooms[from].transmit(buffer) {
                let mut datagram = buffer[..len - 8].to_vec();
                let (seal, context, kept) = match datagram[..] {
                    [0, low, high, ..] => (
                        key,
                        u64::from(u16::from_le_bytes([low, high])) << 1 | u64::from(from == 0),
                        3,
                    ),
                    _ => (ROOM_KEY, 0, 1),
                };
                (Edit::all(input).filter(|it| it.target == count))
                    .for_each(|it| it.apply(&mut datagram, kept));
                (key, count) = (overhear(&datagram).unwrap_or(key), count + 1);
                datagram.extend(tag(&seal, context, &datagram));
                rooms[1 - from].receive(now, Node(from as u8), &datagram, |_| ());
            }
        }
    }
    assert!(
        !input.is_empty() || rooms[1].stats().repairs == 1,
        "unedited, it is repaired"
    );
});
