//! Each promise of a room, one at a time.

use rubblestep::Random;
use rubblestep::hal::{Chance, Micros, Node};
use rubblestep::net::*;

use crate::ledger::{Deed, News};
use crate::party::{Party, config};

fn outcomes<'p>(party: &'p Party<'_>, node: u8) -> &'p [Outcome] {
    &party.witnesses[&node].outcomes
}

#[test]
fn a_race_is_guessed_by_both_and_won_by_one() {
    let wires = &mut Wires::new(64);
    let mut party = Party::of(3, 60, wires, |_, _| ());
    party.peer(1).act(&Deed::Claim).unwrap();
    party.run(40);
    party.peer(2).act(&Deed::Claim).unwrap();
    party.advance();
    let [first, second] = [1, 2].map(|node| party.peer(node).me().unwrap());
    assert_eq!(party.peer(2).state().game().claimed, Some(second));
    party.agree(3);
    assert_eq!(
        (outcomes(&party, 1), outcomes(&party, 2)),
        (&[Outcome::Committed][..], &[Outcome::Refused][..])
    );
    let (won, lost, confirmed) = (News::Claimed(first), News::Claimed(second), |predicted| {
        Certainty::Confirmed { predicted }
    });
    assert_eq!(
        party.witnesses[&1].news,
        [
            (won.clone(), Certainty::Predicted),
            (won.clone(), confirmed(true))
        ]
    );
    assert_eq!(
        party.witnesses[&2].news,
        [
            (lost.clone(), Certainty::Predicted),
            (won, confirmed(false)),
            (lost, Certainty::Withdrawn)
        ]
    );
    assert_eq!(party.witnesses[&2].sent, 1);
}

#[test]
fn own_inputs_are_guessed_right_and_heard_once() {
    let wires = &mut Wires::new(64);
    let mut party = Party::of(2, 50, wires, |_, _| ());
    party.run(2000);
    let before = party.peer(1).stats().rollbacks;
    for input in 1..=20 {
        party.peer(1).input(0, &input).unwrap();
        party.run(250);
    }
    assert_eq!(party.peer(1).stats().rollbacks, before);
    let news = &party.witnesses[&1].news;
    assert_eq!(
        (
            news.len(),
            news.iter().filter(|(_, it)| it.is_new()).count()
        ),
        (40, 20)
    );
}

#[test]
fn an_action_on_a_predicted_body_hits_no_other() {
    let wires = &mut Wires::new(64);
    let mut party = Party::of(2, 100, wires, |_, _| ());
    party.peer(1).act(&Deed::Cube(10)).unwrap();
    party.peer(0).act(&Deed::Cube(50)).unwrap();
    party.advance();
    let [theirs, guessed] = [0, 1].map(|node| party.peer(node).state().game().cubes[0]);
    assert_eq!(theirs.number, guessed.number);
    party.peer(1).act(&Deed::Remove(guessed)).unwrap();
    party.agree(2);
    assert_eq!(outcomes(&party, 1), [Outcome::Committed, Outcome::Refused]);
    assert!(party.peer(1).state().world().body(theirs).is_some());
}

#[test]
fn a_megabyte_action_holds_up_no_input() {
    let wires = &mut Wires::new(128);
    let mut party = Party::of(2, 30, wires, |_, config| {
        (config.capacity, config.window) = (Capacity::new(4, 1_100_000), 0);
    });
    party.simulator.network.faults.loss = Chance::percent(2);
    let mut dice = Random::new(1);
    let bytes = (0..1 << 20).map(|at| {
        if at % 4096 < 1024 {
            dice.next_u32() as u8
        } else {
            0
        }
    });
    party.peer(1).act(&Deed::Note(1, bytes.collect())).unwrap();
    assert_eq!(party.peer(1).act(&Deed::Claim), Err(RoomError::Busy));
    party.run(1000);
    party.peer(1).input(0, &9).unwrap();
    assert!(party.until(|party| party.peer(0).state().game().held[1] == 9) < 500);
    let mut late = config(9);
    late.capacity = Capacity::new(4, 1_100_000);
    party.add(2, &late, Some(0));
    party.until(|party| party.peer(2).me().is_some());
    assert!(outcomes(&party, 1).is_empty());
    party.until(|party| outcomes(party, 1) == [Outcome::Committed]);
    assert!(party.peer(1).stats().bytes_up < 600_000);
    assert_eq!(
        party.peer(1).act(&Deed::Note(1, vec![0; 1_100_000])),
        Err(RoomError::TooLong)
    );
    party.agree(3);
}

#[test]
fn at_20_hz_and_half_a_second_nobody_stalls() {
    let wires = &mut Wires::new(128);
    let mut party = Party::of(8, 250, wires, |_, config| config.tick_rate = 20);
    for round in 0..80 {
        (0..8).for_each(|node| party.peer(node).input(0, &(round + node)).unwrap());
        party.run(250);
    }
    for node in 1..8 {
        let peer = party.peer(node);
        assert!(
            peer.stats().stalled_ticks == 0
                && peer.stats().rollbacks > 0
                && peer.tick() > peer.confirmed_tick() + 8
        );
    }
    party.agree(8);
}

#[test]
fn the_fraction_is_the_time_since_the_last_tick() {
    let wires = &mut Wires::new(64);
    let mut party = Party::of(1, 0, wires, |_, config| config.tick_rate = 10);
    let mut time = || {
        party.advance();
        party.peer(0).tick() as f64 + party.peer(0).tick_fraction().to_f64()
    };
    let start = time();
    (1..50).for_each(|step| assert!((time() - start - f64::from(step) / 10.0).abs() < 1e-6));
}

#[test]
fn a_silent_peer_stalls_only_itself() {
    let wires = &mut Wires::new(64);
    let mut party = Party::of(3, 20, wires, |_, _| ());
    party.simulator.network.partition(&[Node(2)]);
    party.peer(2).input(0, &5).unwrap();
    let start = party.peer(1).tick();
    party.run(2000);
    assert!(party.peer(1).tick().abs_diff(start + 120) <= 1);
    assert!(party.peer(1).stats().stalled_ticks == 0 && party.peer(2).stats().stalled_ticks > 90);
    party.simulator.network.heal();
    party.run(500);
    party.agree(3);
    assert_eq!(party.peer(1).state().game().held[2], 5);
}

#[test]
fn a_room_holds_32_peers_with_any_number_of_players() {
    let wires = &mut Wires::new(128);
    let adjust = |node: u8, config: &mut Config| {
        (config.capacity, config.players, config.tick_rate) =
            (Capacity::new(32, 64), node % 2 * 2, 10);
    };
    let mut party = Party::of(32, 0, wires, adjust);
    assert_eq!(party.peer(0).input(0, &1), Err(RoomError::NoSuchPlayer));
    party.peer(31).input(1, &7).unwrap();
    party.run(1000);
    party.agree(32);
    assert_eq!(party.peer(2).state().game().held[31], 7);
}

#[test]
fn the_successor_takes_the_longest_stream_and_the_rest_is_lost() {
    let wires = &mut Wires::new(64);
    let mut party = Party::of(3, 20, wires, |_, _| ());
    party.simulator.network.block(Node(0), Node(1));
    party.peer(2).act(&Deed::Note(1, vec![])).unwrap();
    party.until(|party| outcomes(party, 2).len() == 1);
    party.simulator.remove(Node(0));
    party.peer(2).act(&Deed::Note(2, vec![])).unwrap();
    party.until(|party| party.peer(1).status() == Status::Owning);
    party.agree(2);
    assert_eq!(outcomes(&party, 2), [Outcome::Committed, Outcome::Lost]);
    assert_eq!((party.notes(1), party.peer(2).stats().loads), (vec![1], 1));
}

#[test]
fn an_owner_that_leaves_hands_over_at_once() {
    let wires = &mut Wires::new(64);
    let mut party = Party::of(3, 20, wires, |node, config| config.can_own = node != 1);
    party.peer(0).leave();
    assert!(
        party.until(|party| party.peer(2).status() == Status::Owning && party.peer(0).is_closed())
            < 500
    );
    party.agree(2);
}

#[test]
fn a_long_partition_makes_two_rooms_and_coming_back_is_afresh() {
    let wires = &mut Wires::new(64);
    let mut party = Party::of(3, 20, wires, |_, _| ());
    party.simulator.network.partition(&[Node(2)]);
    party.until(|party| party.peer(2).status() == Status::Owning);
    party.simulator.network.heal();
    party.run(1000);
    assert_eq!([0, 2].map(|node| party.peer(node).peers().count()), [2, 1]);
    party.peer(2).join(Node(1));
    party.agree(3);
    assert!(party.witnesses[&2].afresh);
}

#[test]
fn an_old_room_can_be_joined_paused_and_resumed() {
    let wires = &mut Wires::new(64);
    let small =
        |config: &mut Config| (config.capacity, config.tick_rate) = (Capacity::new(2, 8), 1000);
    let mut party = Party::of(1, 5, wires, |_, config| small(config));
    party.peer(0).pause_at(20_000);
    party.until(|party| party.peer(0).is_paused());
    let mut late = config(5);
    small(&mut late);
    party.add(1, &late, Some(0));
    party.until(|party| party.is_in(1));
    party.peer(1).act(&Deed::Claim).unwrap();
    party.run(500);
    assert_eq!(
        (party.peer(1).tick(), outcomes(&party, 1)),
        (20_000, &[Outcome::Committed][..])
    );
    party.add(2, &late, Some(0));
    party.peer(0).resume();
    party.run(500);
    assert!(party.peer(1).confirmed_tick() > 20_400);
    assert_eq!(party.peer(2).status(), Status::Ended(End::Full));
    party.agree(2);
}

#[test]
fn the_game_and_the_owner_can_eject() {
    let wires = &mut Wires::new(64);
    let mut party = Party::of(4, 20, wires, |_, _| ());
    let [second, third] = [2, 3].map(|node| party.peer(node).me().unwrap());
    party.peer(1).act(&Deed::Eject(second)).unwrap();
    assert_eq!(party.peer(1).eject(third), Err(RoomError::NotOwner));
    party.peer(0).eject(third).unwrap();
    party.agree(2);
    assert_eq!(
        [2, 3].map(|node| party.peer(node).status()),
        [Status::Ended(End::Left(Departure::Ejected)); 2]
    );
}

#[test]
fn the_level_changes_even_if_a_guess_outruns_the_journal() {
    for predicted in [false, true] {
        let wires = &mut Wires::new(64);
        let mut party = Party::of(3, 20, wires, |_, _| ());
        let me = party.peer(1).me();
        party.peer(1).act(&Deed::Level(predicted, 40)).unwrap();
        party.run(1000);
        party.agree(3);
        assert_eq!(
            party
                .peer(1)
                .state()
                .world()
                .bodies()
                .next()
                .unwrap()
                .voxels(),
            64_000
        );
        assert_eq!(
            (party.peer(1).me(), party.peer(1).stats().loads),
            (me, 1 + u64::from(predicted))
        );
        assert_eq!(outcomes(&party, 1), [Outcome::Committed]);
    }
}

#[test]
fn a_joiner_is_told_what_keeps_it_out() {
    let wires = &mut Wires::new(64);
    let mut party = Party::of(1, 20, wires, |_, _| ());
    let mut configs = [1, 2, 3, 4].map(config);
    configs[0].key = Key::from_text("guess");
    configs[1].prefabs = 1;
    configs[2].capacity.peers = 3;
    for (node, config) in (1..).zip(configs) {
        party.add(node, &config, Some(if node == 4 { 9 } else { 0 }));
    }
    party.run(5000);
    let told = [1, 2, 3, 4].map(|node| match party.peer(node).status() {
        Status::Ended(why) => why.to_string(),
        other => panic!("{other:?}"),
    });
    let expected = [
        "the room has a different key",
        "the room differs in the prefabs",
        "the room differs in the capacity `peers`",
        "no owner answered",
    ];
    assert_eq!(
        (told, party.peer(0).peers().count()),
        (expected.map(String::from), 1)
    );
}

#[test]
fn sending_keeps_to_its_budget_and_backs_off_under_loss() {
    let sent_in_two_seconds = |loss| {
        let wires = &mut Wires::new(128);
        let mut party = Party::of(2, 10, wires, |_, config| {
            (config.capacity, config.send_rate, config.window) =
                (Capacity::new(2, 300_000), 20_000, 0);
        });
        party.simulator.network.faults.loss = Chance::percent(loss);
        let mut dice = Random::new(1);
        party
            .peer(1)
            .act(&Deed::Note(
                1,
                (0..200_000).map(|_| dice.next_u32() as u8).collect(),
            ))
            .unwrap();
        let before = party.peer(1).stats().bytes_up;
        party.run(2000);
        party.peer(1).stats().bytes_up - before
    };
    assert!((36_000..=42_200).contains(&sent_in_two_seconds(0)));
    assert!(sent_in_two_seconds(70) < 20_000);
}

#[test]
fn a_flood_of_actions_is_ordered_at_a_bounded_rate() {
    let wires = &mut Wires::new(64);
    let mut party = Party::of(2, 0, wires, |_, config| config.request_rate = 6400);
    for _ in 0..100 {
        while party.peer(1).act(&Deed::Note(1, vec![])).is_ok() {}
        party.advance();
    }
    assert!((90..=106).contains(&party.peer(0).state().game().notes));
}

#[test]
fn unreliable_messages_come_at_most_once() {
    let wires = &mut Wires::new(64);
    let mut party = Party::of(2, 20, wires, |_, _| ());
    party.simulator.network.faults.duplication = Chance::percent(100);
    let sender = party.peer(1);
    let (me, owner) = (sender.me().unwrap(), sender.owner().unwrap());
    assert_eq!(
        sender.send_unreliable(owner, &[7; 1169]),
        Err(RoomError::TooLong)
    );
    assert_eq!(
        sender.send_unreliable(PeerId(9), &[7]),
        Err(RoomError::NotConnected)
    );
    (0..3).for_each(|_| sender.send_unreliable(owner, &[7; 1168]).unwrap());
    assert_eq!(
        sender.send_unreliable(owner, &[7; 1168]),
        Err(RoomError::Busy)
    );
    party.run(100);
    assert_eq!(party.witnesses[&0].unreliable, vec![(me, vec![7; 1168]); 3]);
}

#[test]
fn nobody_enters_before_the_successor_knows_of_them() {
    let wires = &mut Wires::new(64);
    let mut party = Party::of(2, 20, wires, |_, _| ());
    party.simulator.network.block(Node(0), Node(1));
    party.add(2, &config(2), Some(0));
    party.run(1000);
    assert!(!party.is_in(2) && party.peer(0).is_sending_state());
    party.simulator.network.heal();
    assert!(party.until(|party| party.is_in(2)) < 500);
    party.agree(3);
}

/// Turns away every player but the first, as it joins.
#[derive(Default, serde::Serialize, serde::Deserialize)]
struct Doorman;

impl rubblestep::game::Game for Doorman {
    const NAME: &str = "doorman";
    type Input = ();
    type Action = ();
    type Event = ();

    fn tick(&mut self, _: &mut rubblestep::game::Context<Self>) {}

    fn act(&mut self, _: &mut rubblestep::game::Context<Self>, _: PeerId, (): ()) -> bool {
        false
    }

    fn joined(&mut self, context: &mut rubblestep::game::Context<Self>, player: PlayerId) {
        if let Some(peer) = context.peer_of(player).filter(|_| player.0 > 0) {
            context.eject(peer);
        }
    }
}

#[test]
fn a_game_can_eject_a_follower_in_the_step_that_seats_it() {
    let (wires, memory) = (&mut Wires::new(16), &mut vec![0; config(0).bytes()]);
    let play = || {
        let world = rubblestep::World::owned(&rubblestep::Limits::new(0, 0)).unwrap();
        rubblestep::game::Play::owned(Doorman, world, 16).unwrap()
    };
    assert!(Room::<_, Node>::follower(play(), &config(1), memory).is_err());
    let (mut simulator, mut weak) = (Simulator::new(1, wires), config(1));
    weak.can_own = false;
    let (owner, follower) = (
        Room::owned(play(), &config(0)),
        Room::follower(play(), &weak, memory),
    );
    simulator.insert(Node(0), owner.unwrap()).host().unwrap();
    simulator.insert(Node(1), follower.unwrap()).join(Node(0));
    (0..50).for_each(|_| simulator.step(Micros::from_millis(10), |_, _| ()));
    let ejected = Status::Ended(End::Left(Departure::Ejected));
    assert_eq!(simulator.peer(Node(1)).unwrap().status(), ejected);
}
