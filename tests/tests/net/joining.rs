//! What a joiner must bring, what it is given back, and what it sees of its own doings.

use std::collections::BTreeMap;

use rubblestep::game::{Context, Game, Play};
use rubblestep::hal::{Micros, Node};
use rubblestep::net::*;
use rubblestep::{Error, Leaves, Limits, Snapshot, World, hybrid};
use rubblestep_tests::tower;

use crate::party::{KEY, config};

const STEP: Micros = Micros(16_667);
const MOST_BYTES: u64 = 1 << 30;
const NAMES: [Identity; 2] = [Identity([1; 16]), Identity([2; 16])];

/// Players walk by their input, and find their places again by their identity.
#[derive(Default, serde::Serialize, serde::Deserialize)]
struct Walk {
    walkers: BTreeMap<PlayerId, (Option<Identity>, u32)>,
    away: BTreeMap<Identity, u32>,
    /// Each action, with the input that its sender held then.
    aims: Vec<(u8, u8)>,
}

impl Game for Walk {
    const NAME: &str = "walk";
    type Input = u8;
    type Action = u8;
    type Event = (u8, u8);

    fn tick(&mut self, context: &mut Context<Self>) {
        for (player, pace) in context.inputs() {
            self.walkers.entry(player).or_default().1 += u32::from(pace);
        }
    }

    fn act(&mut self, context: &mut Context<Self>, from: PeerId, meant: u8) -> bool {
        let held = (context.inputs()).find(|it| context.peer_of(it.0) == Some(from));
        let aim = (meant, held.unwrap().1);
        self.aims.push(aim);
        context.emit(aim);
        true
    }

    fn identified(&mut self, _: &mut Context<Self>, player: PlayerId, who: Identity) {
        let place = self.away.remove(&who).unwrap_or(0);
        self.walkers.insert(player, (Some(who), place));
    }

    fn left(&mut self, _: &mut Context<Self>, player: PlayerId) {
        if let Some((Some(who), place)) = self.walkers.remove(&player) {
            self.away.insert(who, place);
        }
    }
}

impl hybrid::Game for Walk {
    const NAME: &str = "walk";
    type Input = u8;
    type Action = u8;
    type Call = ();

    fn host_tick(&mut self, _: &mut hybrid::Host<Self>) {}

    fn host_act(&mut self, _: &mut hybrid::Host<Self>, _: PeerId, _: u8) -> bool {
        false
    }

    fn identified(&mut self, host: &mut hybrid::Host<Self>, player: PlayerId, who: Identity) {
        host.shared.set(player.0.into(), &who).unwrap();
    }
}

type Peers<'a> = Simulator<'a, Play<'a, Walk>>;

fn new_play() -> Play<'static, Walk> {
    Play::owned(Walk::default(), tower::standing(), 16).unwrap()
}

/// The host's sizes are not the defaults, and the joiner knows none of them.
fn configs(names: [Identity; 2]) -> [Config; 2] {
    let (mut host, mut joiner) = (config(1).with_room_for(&tower::LIMITS), Config::new(KEY, 2));
    (host.capacity, joiner.snapshot_bytes) = (Capacity::new(3, 100), 0);
    [host.identity, joiner.identity] = names.map(Some);
    [host, joiner]
}

fn pair<'a>(wires: &'a mut Wires, play: Play<'a, Walk>, names: [Identity; 2]) -> Peers<'a> {
    let (mut peers, [host, joiner]) = (Simulator::new(1, wires), configs(names));
    peers.network.faults.delay = Micros::from_millis(60);
    let room = Room::owned(play, &host).unwrap();
    peers.insert(Node(0), room).host().unwrap();
    let room = Room::joining(Walk::default(), &joiner, Node(0), MOST_BYTES).unwrap();
    peers.insert(Node(1), room);
    peers
}

fn run<R: Replica>(peers: &mut Simulator<'_, R>, frames: u32) {
    for _ in 0..frames {
        peers.step(STEP, |_, event| {
            assert!(!matches!(event, Event::Ended(_) | Event::Desync { .. }))
        });
    }
}

fn places(game: &Walk) -> BTreeMap<Option<Identity>, u32> {
    game.walkers.values().copied().collect()
}

#[test]
fn a_saved_game_gives_players_their_places_back_in_other_seats() {
    let (wires, mut file) = (&mut Wires::new(64), Vec::new());
    let mut peers = pair(wires, new_play(), NAMES);
    for (pace, frames) in [(1, 120), (0, 30)] {
        (peers.peers()).for_each(|(Node(node), it)| it.input(0, &(pace * (1 + 9 * node))).unwrap());
        run(&mut peers, frames);
    }
    let joiner = peers.peer(Node(1)).unwrap();
    let before = places(joiner.state().game());
    assert!(before.len() == 2 && before[&Some(NAMES[1])] > before[&Some(NAMES[0])]);
    joiner
        .with_confirmed(|it| Snapshot::save(it, &mut file))
        .unwrap();

    let (wires, mut play) = (&mut Wires::new(64), new_play());
    play.load(&Snapshot::open(&file).unwrap()).unwrap();
    let mut peers = pair(wires, play, [NAMES[1], NAMES[0]]);
    run(&mut peers, 120);
    for (_, room) in peers.peers() {
        assert_eq!(places(room.state().game()), before);
        assert_eq!(room.state().game().walkers[&PlayerId(0)].0, Some(NAMES[1]));
    }
}

#[test]
fn a_joiner_that_is_passed_on_by_a_member_takes_the_sizes_too_unless_they_are_too_large() {
    let wires = &mut Wires::new(64);
    let mut peers = pair(wires, new_play(), NAMES);
    run(&mut peers, 90);
    let mut endings = Vec::new();
    for (node, most_bytes) in [(2, MOST_BYTES), (3, 1 << 20)] {
        let room = Room::joining(Walk::default(), &config(node.into()), Node(1), most_bytes);
        peers.insert(Node(node), room.unwrap());
    }
    for _ in 0..120 {
        peers.step(STEP, |node, event| {
            if let Event::Ended(why) = event {
                endings.push((node, why));
            }
        });
    }
    assert_eq!(endings, [(Node(3), End::StateTooLarge)]);
    let refused = peers.peer(Node(3)).unwrap().status();
    assert_eq!(refused, Status::Ended(End::StateTooLarge));
    let (late, level) = (peers.peer(Node(2)).unwrap(), tower::standing().hash());
    assert_eq!(late.status(), Status::Following);
    assert_eq!(late.state_mut().world_mut().hash(), level);
}

#[test]
fn a_hybrid_joiner_takes_the_sizes_and_is_identified() {
    let (wires, [host, joiner]) = (&mut Wires::new(64), configs(NAMES));
    let (mut peers, mut options) = (Simulator::new(1, wires), hybrid::Options::new());
    let room = Room::joining_hybrid(Walk::default(), &options, &joiner, Node(0), MOST_BYTES);
    peers.insert(Node(1), room.unwrap());
    options.value_bytes = 20;
    let play = hybrid::Play::owned(Walk::default(), tower::standing(), &options).unwrap();
    let room = Room::owned(play, &host).unwrap();
    peers.insert(Node(0), room).host().unwrap();
    run(&mut peers, 90);
    let shared = peers.peer(Node(1)).unwrap().state().shared();
    assert_eq!([0, 1].map(|player| shared.get(player)), NAMES.map(Some));
}

#[test]
fn an_action_sees_the_input_that_was_given_just_before_it() {
    for node in [Node(0), Node(1)] {
        let wires = &mut Wires::new(64);
        let (mut peers, mut told) = (pair(wires, new_play(), NAMES), Vec::new());
        run(&mut peers, 90);
        for aim in 1..=60 {
            let room = peers.peer(node).unwrap();
            room.input(0, &aim).unwrap();
            if aim % 4 == 0 && aim <= 40 {
                room.act(&aim).unwrap();
            }
            peers.step(STEP, |at, event| match event {
                Event::Game(aim, certainty) if at == node && certainty.is_new() => told.push(aim),
                _ => {}
            });
        }
        let meant: Vec<_> = (1..=10).map(|count| (4 * count, 4 * count)).collect();
        assert_eq!(told, meant);
        assert_eq!(peers.peer(Node(0)).unwrap().state().game().aims, meant);
    }
}

#[test]
fn reading_the_confirmed_state_leaves_the_predictions_in_view() {
    let wires = &mut Wires::new(64);
    let (mut peers, mut told) = (pair(wires, new_play(), NAMES), 0);
    peers.peer(Node(1)).unwrap().input(0, &1).unwrap();
    run(&mut peers, 120);
    peers.peer(Node(1)).unwrap().act(&1).unwrap();
    for _ in 0..30 {
        peers.step(STEP, |node, event| {
            told += u32::from(node == Node(1) && matches!(event, Event::Game(_, it) if it.is_new()))
        });
        let room = peers.peer(Node(1)).unwrap();
        let (tick, hash) = (room.tick(), room.state_mut().hash_of(|_| true));
        let confirmed = room.with_confirmed(|it| it.tick());
        assert!(confirmed == room.confirmed_tick() && confirmed < tick);
        assert_eq!(
            (room.tick(), room.state_mut().hash_of(|_| true)),
            (tick, hash)
        );
    }
    assert_eq!(told, 1);
}

#[test]
fn a_game_is_played_offline_with_its_own_types() {
    let world = World::owned(&Limits::new(0, 0)).unwrap();
    let (mut play, mut told) = (Play::owned(Walk::default(), world, 0).unwrap(), Vec::new());
    assert_eq!(play.input(PlayerId(0), &3), Err(Error::Invalid("player")));
    let player = play.add_player(PeerId(1), Some(NAMES[0]), drop).unwrap();
    play.input(player, &3).unwrap();
    (0..10).for_each(|_| play.advance(drop));
    assert!(play.act(PeerId(1), 7, |event| told.push(event)));
    play.remove_peer(PeerId(1), drop);
    assert_eq!((play.game().away[&NAMES[0]], told), (30, vec![(7, 3)]));
    let seated = (2..40).filter_map(|peer| play.add_player(PeerId(peer), None, drop));
    assert_eq!(seated.count(), MAX_PLAYERS);
}
