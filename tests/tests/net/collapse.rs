//! The fault test on a falling tower: a join and a repair in mid-collapse, and then a new owner.

use rubblestep::hal::{Faults, Micros, Node};
use rubblestep::net::*;
use rubblestep::{Fx, Hit, Random, Vec3, World, game, hybrid};
use rubblestep_tests::tower;

use crate::faults::{any_focus, for_each_seed, spoilt_network};
use crate::party::KEY;

const STEP: Micros = Micros::from_millis(20);

#[derive(Default, serde::Serialize, serde::Deserialize)]
struct Site;

impl game::Game for Site {
    const NAME: &str = "site";
    type Input = u8;
    type Action = ();
    type Event = ();

    fn tick(&mut self, context: &mut game::Context<Self>) {
        context.world.step();
    }

    fn act(&mut self, context: &mut game::Context<Self>, _: PeerId, (): ()) -> bool {
        context.world.blast(&tower::charge(), |_| ()).is_ok()
    }
}

impl hybrid::Game for Site {
    const NAME: &str = "site";
    type Input = u8;
    type Action = ();
    type Call = ();

    fn host_tick(&mut self, host: &mut hybrid::Host<Self>) {
        host.world.step();
    }

    fn host_act(&mut self, host: &mut hybrid::Host<Self>, _: PeerId, (): ()) -> bool {
        host.world.blast(&tower::charge(), |_| ()).is_ok()
    }
}

/// Gives the fractures' dust when the late peer had joined, and in the end. The first owner stays
/// at least until the tick `stays`.
fn trial<R: Replica<Input = u8, Action = ()>>(
    (seed, stays): (u64, u64),
    play: fn(World<'static>) -> R,
    world: for<'r> fn(&'r mut R) -> &'r mut World<'static>,
    mut vary: impl FnMut(&mut Room<'_, R, Node>, &mut Random),
) -> [u64; 2] {
    let (dice, wires) = (&mut Random::new(seed), &mut Wires::new(512));
    let (simulator, mut config) = (&mut Simulator::new(seed, wires), Config::new(KEY, 0));
    (
        config.tick_rate,
        config.hash_interval,
        config.snapshot_bytes,
    ) = (30, 5, 400_000);
    config.timeout = Micros::from_millis(2000);
    let mut add = |simulator: &mut Simulator<'_, R>, node: u8| {
        config.entropy += 1;
        let level = if node == 0 {
            tower::standing()
        } else {
            World::owned(&tower::LIMITS).unwrap()
        };
        let room = simulator.insert(Node(node), Room::owned(play(level), &config).unwrap());
        if node == 0 {
            room.host().unwrap()
        } else {
            room.join(Node(0))
        }
    };
    let mut run = |simulator: &mut Simulator<'_, R>,
                   until: &mut dyn FnMut(&mut Simulator<'_, R>) -> bool| {
        for _ in 0..3000 {
            for (_, room) in simulator.peers() {
                room.input(0, &(dice.below(20) as u8 / 19)).ok();
                vary(room, dice);
            }
            simulator.step(STEP, |_, _| ());
            if until(simulator) {
                return;
            }
        }
        panic!("it did not come about");
    };
    let dust = |simulator: &mut Simulator<'_, R>, node| {
        world(simulator.peer(Node(node)).unwrap().state_mut())
            .totals()
            .dust
    };
    let follows = |simulator: &mut Simulator<'_, R>, node| {
        simulator.peer(Node(node)).unwrap().status() == Status::Following
    };
    (0..3).for_each(|node| add(simulator, node));
    run(simulator, &mut |it| follows(it, 1) && follows(it, 2));
    simulator.network.faults = spoilt_network(&mut Random::new(!seed));
    simulator.peer(Node(1)).unwrap().act(&()).unwrap();
    run(simulator, &mut |it| {
        world(it.peer(Node(0)).unwrap().state_mut())
            .totals()
            .removed
            > 0
    });

    add(simulator, 3);
    let speck = Hit::sphere(Vec3::from_ints(0, 0, 0) + Vec3::splat(Fx::HALF), Fx::HALF);
    let corrupt = world(simulator.peer(Node(2)).unwrap().confirmed_state());
    assert_eq!(corrupt.edit().hit(&speck).unwrap().removed, 1);
    run(simulator, &mut |it| follows(it, 3));
    let on_joining = dust(simulator, 0);
    run(simulator, &mut |it| {
        it.peer(Node(2)).unwrap().stats().repairs > 0 && follows(it, 2)
    });

    run(simulator, &mut |it| {
        it.peer(Node(0)).unwrap().tick() >= stays
    });
    simulator.remove(Node(0));
    run(simulator, &mut |it| {
        it.peers().any(|(_, room)| room.status() == Status::Owning)
    });
    simulator.network.faults = Faults::default();
    run(simulator, &mut |it| {
        it.peers().all(|(_, room)| room.confirmed_tick() > 300)
    });
    simulator.peers().for_each(|(_, room)| room.pause_at(0));
    run(simulator, &mut |it| {
        it.peers()
            .all(|(_, room)| room.is_paused() && room.is_confirmed())
    });
    let ends: Vec<_> = simulator
        .peers()
        .map(|(node, room)| {
            assert_eq!(room.stats().repairs, u64::from(node == Node(2)), "{node:?}");
            (
                room.state_mut().hash_of(|_| true),
                tower::pieces(world(room.state_mut())).len(),
            )
        })
        .collect();
    assert!(ends == [ends[0]; 3] && ends[0].1 >= 8, "{ends:?}");
    [on_joining, dust(simulator, 3)]
}

fn check(trial: impl Fn(u64) -> [u64; 2]) {
    let mut in_mid_collapse = 0;
    let count = for_each_seed(0..6, |seed| {
        let [on_joining, in_the_end] = trial(seed);
        in_mid_collapse += usize::from(on_joining < in_the_end);
    });
    assert!(
        2 * in_mid_collapse >= count,
        "the joins came too late to show anything"
    );
}

#[test]
fn a_rollback_room_agrees_on_a_collapse() {
    check(|seed| {
        let mut partial_updates = 0;
        let dust = trial(
            (seed, 0),
            |world| game::Play::owned(Site, world, 16).unwrap(),
            |it| it.world_mut(),
            |room, dice| {
                partial_updates += u32::from(room.is_partial());
                room.state().world().check_invariants();
                if dice.below(10) == 0 {
                    room.set_focus(any_focus(dice));
                }
            },
        );
        assert!(partial_updates > 20, "{partial_updates}");
        dust
    });
}

#[test]
fn a_hybrid_room_agrees_on_a_collapse() {
    check(|seed| {
        trial(
            // Clients break nothing, so the owner must see the tower land.
            (seed, 75),
            |world| hybrid::Play::owned(Site, world, &hybrid::Options::new()).unwrap(),
            |it| it.world_mut(),
            |_, _| (),
        )
    });
}
