//! What real machines and networks do to a room, none of which may end it or split it.

use rubblestep::game::{Context, Game, Play};
use rubblestep::hal::{Link, LinkError, Micros, Node, Received};
use rubblestep::hybrid::ClientPhysics::BuiltIn;
use rubblestep::net::*;
use rubblestep::{Block, BodyDef, BodyKind, Error, Limits, Material, MaterialId, Settings, World};
use serde::{Deserialize, Serialize};

use crate::ledger::{self, Deed};
use crate::party::{Party, config};
use crate::yard::{Crowd, Wish};

fn owners(party: &mut Party<'_>) -> Vec<u8> {
    let owning = party
        .simulator
        .peers()
        .filter(|it| it.1.status() == Status::Owning);
    owning.map(|(node, _)| node.0).collect()
}

/// Corrupts `nodes`, and takes the owner away just as they have found out.
fn lose_the_owner_in_a_repair(party: &mut Party<'_>, nodes: &[u8]) {
    nodes.iter().for_each(|&node| party.scramble(node));
    party.until(|party| {
        nodes
            .iter()
            .all(|&it| party.peer(it).stats().desync_found_tick.is_some())
    });
    party.simulator.remove(Node(0));
}

#[test]
fn a_peer_that_has_desynced_is_passed_over_and_repaired() {
    for count in [3, 5] {
        let wires = &mut Wires::new(64);
        let mut party = Party::of(count, 40, wires, |_, _| ());
        lose_the_owner_in_a_repair(&mut party, &[1]);
        party.run(9000);
        assert_eq!(
            (owners(&mut party), party.peer(1).stats().repairs),
            (vec![2], 1)
        );
        assert!(!party.witnesses[&1].afresh);
        party.agree(usize::from(count) - 1);
    }
}

#[test]
fn a_candidate_that_finds_its_desync_in_the_fetched_stream_stands_down() {
    let wires = &mut Wires::new(64);
    let mut party = Party::of(3, 20, wires, |_, _| ());
    party.simulator.network.block(Node(0), Node(1));
    party.run(100);
    party.scramble(1);
    party.run(200);
    party.simulator.remove(Node(0));
    party.run(9000);
    assert_eq!(
        (owners(&mut party), party.peer(1).stats().repairs),
        (vec![2], 1)
    );
    assert!(!party.witnesses[&1].afresh);
    party.agree(2);
}

#[test]
fn a_room_with_only_desynced_successors_still_goes_on() {
    let wires = &mut Wires::new(64);
    let mut party = Party::of(4, 40, wires, |node, config| config.can_own = node < 3);
    lose_the_owner_in_a_repair(&mut party, &[1, 2]);
    party.run(15_000);
    assert_eq!(
        (owners(&mut party), party.peer(1).peers().count()),
        (vec![1], 3)
    );
    party.agree(3);
}

#[test]
fn a_suspended_peer_comes_back_to_the_owner() {
    for (count, millis) in [(2, 5500), (3, 5500), (3, 60_000)] {
        let wires = &mut Wires::new(64);
        let mut party = Party::of(count, 30, wires, |_, _| ());
        let asleep = party.simulator.remove(Node(1)).unwrap();
        party.run(millis);
        party.simulator.insert(Node(1), *asleep);
        party.run(1000);
        assert_eq!(
            (owners(&mut party), party.peer(1).status()),
            (vec![0], Status::Following)
        );
        party.agree(count.into());
    }
}

#[test]
fn a_peer_that_was_dropped_unawares_learns_so_and_founds_no_room() {
    let wires = &mut Wires::new(64);
    let mut party = Party::of(2, 30, wires, |_, _| ());
    // The owner stops hearing it, and then it stops hearing the owner.
    party.simulator.network.block(Node(1), Node(0));
    party.run(2500);
    party.simulator.network.block(Node(0), Node(1));
    party.run(1000);
    party.simulator.network.heal();
    party.run(5000);
    assert_eq!(
        party.peer(1).status(),
        Status::Ended(End::Left(Departure::Absent))
    );
}

#[test]
fn an_owner_that_ejects_its_successor_and_dies_leaves_one_room() {
    let wires = &mut Wires::new(64);
    let mut party = Party::of(4, 30, wires, |_, _| ());
    // Only node 2 hears of it, so node 3 calls the peer that is out.
    for deaf in [1, 3] {
        party.simulator.network.block(Node(0), Node(deaf));
    }
    party.peer(0).eject(PeerId(2)).unwrap();
    party.run(200);
    party.simulator.remove(Node(0));
    party.run(15_000);
    assert_eq!(
        (owners(&mut party), party.peer(2).peers().count()),
        (vec![2], 2)
    );
    assert!(matches!(
        party.peer(1).status(),
        Status::Ended(End::Left(_))
    ));
    assert!(!party.witnesses[&3].afresh);
    party.agree(2);
}

#[test]
fn a_paused_room_is_watched() {
    let wires = &mut Wires::new(64);
    let mut party = Party::of(2, 30, wires, |_, config| config.hash_interval = 30);
    party.peer(0).pause_at(0);
    party.run(3000);
    party.scramble(1);
    party.run(2500);
    assert_eq!(party.peer(1).stats().repairs, 1);
    party.agree(2);
}

#[test]
fn a_hybrid_owner_that_is_always_behind_with_its_output_is_checked() {
    let wires = &mut Wires::new(64);
    let mut crowd = Crowd::new(1, wires, 20);
    crowd.config.request_rate = 1000;
    crowd.seat(&[BuiltIn, BuiltIn]);
    for round in 0..70 {
        // Each of these is over a second's worth.
        if round % 10 == 0 {
            crowd
                .peer(0)
                .act(&Wish::Spawn([2 * round, 0, 0], [14; 3]))
                .unwrap();
        }
        if round == 3 {
            let world = crowd.peer(1).confirmed_state().world_mut();
            let mut material = Material::default();
            material.density = 7;
            world
                .edit()
                .define_material(MaterialId::new(0, 250), &material)
                .unwrap();
        }
        crowd.run(100);
    }
    assert_eq!(crowd.desyncs.get(&1), Some(&1));
}

#[test]
fn a_link_that_fails_costs_only_those_datagrams() {
    let wires = &mut Wires::new(64);
    let mut party = Party::of(3, 30, wires, |_, _| ());
    party.link_fails_one_in = 3;
    for number in 1..5 {
        party.peer(2).act(&Deed::Note(number, Vec::new())).unwrap();
        party.run(2000);
    }
    assert!(party.link_errors > 100);
    assert_eq!(party.notes(1), [1, 2, 3, 4]);
    party.agree(3);
}

/// A host with two addresses, as one on `0.0.0.0` has: what is sent to 9 is answered from 0.
struct TwoAddresses<L>(L);

impl<L: Link<Address = Node>> Link for TwoAddresses<L> {
    type Address = Node;
    type Error = L::Error;

    fn max_datagram(&self) -> usize {
        self.0.max_datagram()
    }

    fn send(&mut self, to: Node, datagram: &[u8]) -> Result<(), LinkError<L::Error>> {
        self.0.send(Node(to.0 % 9), datagram)
    }

    fn receive(&mut self, buffer: &mut [u8]) -> Received<Node, L::Error> {
        self.0.receive(buffer)
    }
}

#[test]
fn a_host_is_joined_through_an_address_that_it_does_not_answer_from() {
    let wires = &mut Wires::new(64);
    let mut party = Party::of(1, 30, wires, |_, _| ());
    let mut joiner = Room::owned(ledger::play(16), &config(1)).unwrap();
    joiner.join(Node(9));
    party.until(|party| {
        let network = &mut party.simulator.network;
        let now = network.now();
        joiner
            .update(now, &mut TwoAddresses(network.link(Node(1))), |_| ())
            .unwrap();
        joiner.status() != Status::Connecting
    });
    assert_eq!(joiner.status(), Status::Following);
}

#[derive(Default, Serialize, Deserialize)]
#[serde(tag = "kind")]
enum Tagged {
    #[default]
    Jump,
}

#[derive(Default, Serialize, Deserialize)]
struct Flattened {
    #[serde(flatten)]
    rest: std::collections::BTreeMap<String, u8>,
}

#[derive(Default, Serialize, Deserialize)]
struct Stepper<S>(S);

impl<S: Default + Serialize + serde::de::DeserializeOwned> Game for Stepper<S> {
    const NAME: &str = "stepper";
    type Input = Tagged;
    type Action = Tagged;
    type Event = ();

    fn tick(&mut self, context: &mut Context<Self>) {
        context.world.step();
    }

    fn act(&mut self, _: &mut Context<Self>, _: PeerId, _: Tagged) -> bool {
        true
    }
}

fn stepper(limits: &Limits) -> Room<'static, Play<'static, Stepper<u8>>, Node> {
    let play = Play::owned(Stepper(0), World::owned(limits).unwrap(), 16);
    Room::owned(play.unwrap(), &config(limits.journal_bytes.into())).unwrap()
}

#[test]
fn a_type_that_postcard_cannot_carry_is_named() {
    let mut room = stepper(&Limits::new(0, 0));
    room.host().unwrap();
    room.advance(Micros::ZERO, |_| ());
    assert_eq!(room.act(&Tagged::Jump), Err(RoomError::Encoding));
    assert_eq!(room.input(0, &Tagged::Jump), Err(RoomError::Encoding));
    let world = || World::owned(&Limits::new(0, 0)).unwrap();
    let flat = Play::owned(Stepper(Flattened::default()), world(), 0).err();
    assert!(matches!(flat, Some(Error::Invalid(why)) if why.contains("flatten")));
    let mut tagged = Play::owned(Stepper(Tagged::Jump), world(), 1).unwrap();
    let mark = rubblestep::Leaves::mark(&mut tagged);
    let restored = rubblestep::Leaves::restore(&mut tagged, &mark);
    assert!(matches!(restored, Err(Error::Invalid(why)) if why.contains("tag")));
}

#[test]
fn a_world_that_steps_at_another_rate_is_reported_once() {
    for (world, expected) in [(60, vec![]), (30, vec![(60, 30)])] {
        let (mut room, mut settings, mut told) =
            (stepper(&Limits::new(0, 0)), Settings::DEFAULT, Vec::new());
        settings.tick_rate = world;
        room.state_mut()
            .world_mut()
            .set_settings(&settings)
            .unwrap();
        room.host().unwrap();
        for tenth in 0..9 {
            room.advance(Micros::from_millis(100 * tenth), |event| {
                if let Event::TickRatesDiffer { room, world } = event {
                    told.push((room, world));
                }
            });
        }
        assert_eq!(told, expected);
    }
}

#[test]
fn a_joiner_with_another_limit_on_contact_events_is_warned_and_admitted() {
    let owners = Limits::new(8, 4);
    let room = owners.contact_events;
    for (ours, expected) in [(room, vec![]), (0, vec![(Node(1), room, 0)])] {
        let (wires, mut joiners, mut told) = (&mut Wires::new(16), owners, Vec::new());
        joiners.contact_events = ours;
        joiners.journal_bytes /= 2;
        let mut simulator = Simulator::new(1, wires);
        simulator.insert(Node(0), stepper(&owners)).host().unwrap();
        simulator.insert(Node(1), stepper(&joiners)).join(Node(0));
        for _ in 0..50 {
            simulator.step(Micros::from_millis(10), |node, event| {
                if let Event::ContactEventsDiffer { room, ours } = event {
                    told.push((node, room, ours));
                }
            });
        }
        assert_eq!(told, expected);
        assert_eq!(simulator.peer(Node(1)).unwrap().status(), Status::Following);
    }
}

/// Its one action fails after it has built a block, as it applies the same commands twice.
#[derive(Default, Serialize, Deserialize)]
struct Overreach;

impl Game for Overreach {
    const NAME: &str = "overreach";
    type Input = ();
    type Action = ();
    type Event = ();

    fn tick(&mut self, _: &mut Context<Self>) {}

    fn act(&mut self, context: &mut Context<Self>, _: PeerId, (): ()) -> bool {
        let mut other = World::owned(context.world.limits()).unwrap();
        let block = Block::new([32; 3], MaterialId::new(0, 1));
        other
            .edit()
            .spawn(&BodyDef::new(BodyKind::Static), &block)
            .unwrap();
        context
            .world
            .edit()
            .apply(&other.commands().repeat(2))
            .is_ok()
    }
}

#[test]
fn a_failure_that_only_one_journal_can_take_back_is_repaired() {
    const SHORT: u32 = 256;
    for (journals, bodies) in [([1 << 20, SHORT], 0), ([SHORT, 1 << 20], 1)] {
        let [owner, joiner] = journals.map(|journal_bytes| {
            let (mut limits, mut config) = (Limits::new(256, 4), config(journal_bytes.into()));
            (limits.journal_bytes, config.window) = (journal_bytes, 0);
            let world = World::owned(&limits).unwrap();
            Room::owned(Play::owned(Overreach, world, 0).unwrap(), &config).unwrap()
        });
        let wires = &mut Wires::new(64);
        let mut simulator = Simulator::new(1, wires);
        simulator.insert(Node(0), owner).host().unwrap();
        simulator.insert(Node(1), joiner).join(Node(0));
        for step in 0..400 {
            if step == 100 {
                simulator.peer(Node(0)).unwrap().act(&()).unwrap();
            }
            simulator.step(Micros::from_millis(10), |_, _| ());
        }
        assert_eq!(simulator.peer(Node(1)).unwrap().stats().repairs, 1);
        for (_, room) in simulator.peers() {
            assert_eq!(room.state().world().bodies().count(), bodies);
        }
    }
}
