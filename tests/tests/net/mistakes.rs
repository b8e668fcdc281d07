//! What a game is told when its own settings do not fit together.

use rubblestep::file::FileError;
use rubblestep::game::{Context, Game, Play};
use rubblestep::hal::{Micros, Node};
use rubblestep::net::*;
use rubblestep::recording::{Options, Witness};
use rubblestep::{Error, Limits, Random, Resource, Snapshot, World};

use crate::ledger::play;
use crate::party::{Party, config};

/// Grows by a byte a tick, and its encoding passes `STATE_BYTES` with the 51st.
#[derive(Default, serde::Serialize, serde::Deserialize)]
struct Hoard(Vec<u8>);

impl Game for Hoard {
    const NAME: &str = "hoard";
    const STATE_BYTES: u32 = 12 + 1 + 50;
    type Input = ();
    type Action = ();
    type Event = ();

    fn tick(&mut self, _: &mut Context<Self>) {
        self.0.push(1);
    }

    fn act(&mut self, _: &mut Context<Self>, _: PeerId, (): ()) -> bool {
        false
    }
}

#[test]
fn a_state_that_outgrows_its_limit_is_never_said_to_be_hashed() {
    let wires = &mut Wires::new(64);
    let mut simulator = Simulator::new(1, wires);
    simulator.network.faults.delay = Micros::from_millis(40);
    for node in 0..3 {
        let world = World::owned(&Limits::new(0, 0)).unwrap();
        let play = Play::owned(Hoard::default(), world, 16).unwrap();
        simulator.insert(Node(node), Room::owned(play, &config(node.into())).unwrap());
    }
    simulator.peer(Node(0)).unwrap().host().unwrap();
    simulator.peer(Node(1)).unwrap().join(Node(0));
    let (mut last_hashed, mut first_unhashed) = ([0; 2], [None; 2]);
    for frame in 0..200 {
        if frame == 100 {
            simulator.peer(Node(2)).unwrap().join(Node(0));
        }
        simulator.step(Micros(16_667), |Node(node), event| match event {
            Event::Hashed { tick, .. } => last_hashed[usize::from(node)] = tick,
            Event::Unhashed { tick } => _ = first_unhashed[usize::from(node)].get_or_insert(tick),
            _ => {}
        });
    }
    assert_eq!((last_hashed, first_unhashed), ([50; 2], [Some(51); 2]));
    assert_eq!(
        simulator.peer(Node(2)).unwrap().status(),
        Status::Ended(End::StateTooLarge)
    );
    assert_eq!(
        Snapshot::save(
            simulator.peer(Node(0)).unwrap().state_mut(),
            &mut Vec::new()
        ),
        Err(FileError::World(Error::Full(Resource::StateBytes)))
    );
}

#[test]
fn a_window_longer_than_the_play_can_rewind_is_refused() {
    let room = |window| Room::<_, Node>::owned(play(window), &config(0)).map(drop);
    assert!(matches!(room(15), Err(Error::Invalid(what)) if what.starts_with("window")));
    assert_eq!(room(16), Ok(()));
}

#[test]
fn a_joiner_is_told_which_capacity_differs() {
    let wires = &mut Wires::new(64);
    let (mut party, mut other) = (Party::of(1, 10, wires, |_, _| ()), config(1));
    assert_eq!(party.peer(0).host(), Err(RoomError::NotIdle));
    other.capacity.queue_bytes *= 2;
    party.add(1, &other, Some(0));
    party.run(1000);
    assert!(matches!(
        party.peer(1).status(),
        Status::Ended(End::Differs(Mismatch::Capacity("queue_bytes"), _))
    ));
}

#[test]
fn a_witness_whose_copy_is_not_the_hosts_state_says_so() {
    let wires = &mut Wires::new(64);
    let (mut simulator, mut hosted) = (Simulator::new(1, wires), play(16));
    *hosted.world_mut().random() = Random::new(5);
    let room = Room::owned(hosted, &config(0)).unwrap();
    simulator.insert(Node(0), room).host().unwrap();
    let mut witness = Witness::owned(play(0), Options::new(7), Vec::new());
    for _ in 0..10 {
        simulator.step(Micros(16_667), |_, event| witness.see(&event));
    }
    assert!(matches!(
        witness.finish(),
        Err(FileError::World(Error::Invalid(what))) if what.starts_with("copy")
    ));
}

#[test]
fn settings_print_without_their_secrets() {
    let text = format!("{:?}", config(987_654_321));
    assert!(text.contains("window: 16") && !text.contains("987654321"));
}
