//! Prediction within a budget, among bodies that drift along a line in free space.

use std::cell::Cell;
use std::collections::BTreeMap;

use rubblestep::feed::{Change, Feed};
use rubblestep::game::{Context, Focus, Game, Play};
use rubblestep::hal::{Chance, Micros, Node};
use rubblestep::net::{Config, Event, PeerId, Room, Simulator, Status, Wires};
use rubblestep::*;

use crate::party::KEY;

const BODIES: u32 = 60;
/// In voxels a second, so a voxel a tick.
const SPEED: i32 = 60;
const LIMITS: Limits = {
    let mut limits = Limits::new(4 * BODIES, 4 * BODIES);
    limits.joints = 2 * BODIES;
    limits
};

thread_local! {
    /// The ticks that were simulated whole, and the bodies that the others moved.
    static WORK: Cell<[u32; 2]> = const { Cell::new([0; 2]) };
}

#[derive(Default, serde::Serialize, serde::Deserialize)]
struct Drift;

impl Game for Drift {
    const NAME: &str = "drift";
    type Input = u8;
    /// Throws that body upward.
    type Action = BodyId;
    type Event = ();

    fn tick(&mut self, context: &mut Context<Self>) {
        let (report, [whole, moved]) = (context.world.step(), WORK.get());
        WORK.set(match report.held {
            0 => [whole + 1, moved],
            _ => [whole, moved + report.awake],
        });
    }

    fn act(&mut self, context: &mut Context<Self>, _: PeerId, body: BodyId) -> bool {
        let velocity = Vec3::from_ints(SPEED, 0, SPEED);
        (context.world.set_velocity(body, velocity, Vec3::ZERO)).is_ok()
    }
}

/// Trains of that many jointed bodies start 30 voxels apart, from the origin backward.
fn convoy(cars: i32) -> World<'static> {
    let (mut world, mut settings) = (World::owned(&LIMITS).unwrap(), Settings::DEFAULT);
    (settings.gravity, settings.ground) = (Vec3::ZERO, false);
    world.set_settings(&settings).unwrap();
    for place in 0..BODIES as i32 {
        let mut behind = None;
        for car in 0..cars {
            let corner = Vec3::from_ints(2 * car - 30 * place, 0, 0);
            let def = BodyDef::new(BodyKind::Dynamic).at(corner);
            let block = Block::new([2; 3], MaterialId::new(0, 1));
            let body = world.edit().spawn(&def, &block).unwrap();
            let velocity = Vec3::from_ints(SPEED, 0, 0);
            world.set_velocity(body, velocity, Vec3::ZERO).unwrap();
            if let Some(other) = behind.replace(body) {
                let joint = JointDef::ball(body, Some(other), corner + Vec3::from_ints(0, 1, 1));
                world.add_joint(&joint).unwrap();
            }
        }
    }
    world
}

fn focus(budget: u32) -> Option<Focus> {
    let mut focus = Focus::new(Vec3::ZERO, Fx::from_int(50));
    focus.budget = budget;
    Some(focus)
}

/// An owner whose input changes in every tick, and a follower 150 ms away.
struct Pair<'a> {
    simulator: Simulator<'a, Play<'static, Drift>>,
    frame: u64,
    hashes: [BTreeMap<u64, u64>; 2],
}

impl<'a> Pair<'a> {
    fn new(wires: &'a mut Wires, focus: Option<Focus>, jitter: u64) -> Self {
        Self::among(convoy(1), wires, focus, jitter)
    }

    fn among(
        world: World<'static>,
        wires: &'a mut Wires,
        focus: Option<Focus>,
        jitter: u64,
    ) -> Self {
        let mut simulator = Simulator::new(1, wires);
        let faults = &mut simulator.network.faults;
        (faults.delay, faults.jitter) = (Micros::from_millis(75), Micros::from_millis(jitter));
        for (node, world) in [(0, world), (1, World::owned(&LIMITS).unwrap())] {
            let mut config = Config::new(KEY, node.into());
            (config.window, config.input_delay, config.hash_interval) = (32, 0, 5);
            let play = Play::owned(Drift, world, config.window).unwrap();
            let room = simulator.insert(Node(node), Room::owned(play, &config).unwrap());
            room.set_focus(focus);
            match node {
                0 => room.host().unwrap(),
                _ => room.join(Node(0)),
            }
        }
        let (frame, hashes) = Default::default();
        let mut pair = Self {
            simulator,
            frame,
            hashes,
        };
        for _ in 0..180 {
            pair.update();
        }
        assert_eq!(pair.follower().status(), Status::Following);
        pair
    }

    fn follower(&mut self) -> &mut Room<'a, Play<'static, Drift>, Node> {
        self.simulator.peer(Node(1)).unwrap()
    }

    /// Plays one frame, and gives the follower's work in it.
    fn update(&mut self) -> [u32; 2] {
        self.frame += 1;
        let owner = self.simulator.peer(Node(0)).unwrap();
        owner.input(0, &(self.frame as u8)).unwrap();
        self.simulator.network.advance(Micros(16_667));
        for (node, hashes) in (0..).zip(&mut self.hashes) {
            WORK.take();
            self.simulator.update(Node(node), |event| {
                if let Event::Hashed { tick, hash } = event {
                    hashes.insert(tick, hash);
                }
            });
        }
        self.follower().state().world().check_invariants();
        WORK.get()
    }
}

#[test]
fn a_world_within_the_budget_is_predicted_whole() {
    let [plain, focused] = [None, focus(32 * BODIES)].map(|focus| {
        let wires = &mut Wires::new(64);
        let mut pair = Pair::new(wires, focus, 30);
        let frames = (0..60).map(|_| (pair.update(), pair.follower().state_mut().state_hash()));
        frames.collect::<Vec<_>>()
    });
    assert_eq!(plain, focused);
    assert!(plain.iter().any(|([whole, _], _)| *whole >= 10));
}

#[test]
fn an_update_keeps_to_the_budget_and_simulates_each_confirmed_tick_once() {
    for budget in [0, 25, 100] {
        let wires = &mut Wires::new(64);
        let mut pair = Pair::new(wires, focus(budget), 80);
        let (before, stats) = (pair.follower().confirmed_tick(), pair.follower().stats());
        let work: Vec<_> = (0..300).map(|_| pair.update()).collect();
        let confirmed = pair.follower().confirmed_tick() - before;
        assert!(confirmed.abs_diff(300) <= 6, "{confirmed}");
        assert_eq!(work.iter().map(|it| it[0]).sum::<u32>(), confirmed as u32);
        let most = |side: usize| work.iter().map(|it| it[side]).max().unwrap();
        // The stream brings up to six ticks at once.
        assert!(most(0) <= 3, "{work:?}");
        assert!(
            most(1) <= budget && (most(1) > 0) == (budget > 0),
            "{work:?}"
        );
        assert_eq!(pair.follower().stats().stalled_ticks, stats.stalled_ticks);
        let [owner, follower] = &pair.hashes;
        assert!(follower.len() > 60 && follower.iter().all(|it| owner.get(it.0) == Some(it.1)));
    }
}

#[test]
fn the_ticks_that_a_stall_missed_are_paced_too() {
    let wires = &mut Wires::new(256);
    let mut pair = Pair::new(wires, focus(100), 0);
    let lead = |pair: &mut Pair<'_>| {
        let owners = pair.simulator.peer(Node(0)).unwrap().tick();
        pair.follower().tick() as i64 - owners as i64
    };
    let (before, mut most) = (lead(&mut pair), 0);
    for frame in 0..120 {
        pair.simulator.network.faults.loss = Chance::percent(if frame < 26 { 100 } else { 0 });
        most = most.max(pair.update()[0]);
    }
    assert!(pair.follower().stats().stalled_ticks > 3);
    assert_eq!(most, 2);
    assert!(lead(&mut pair).abs_diff(before) <= 1);
}

#[test]
fn a_train_crosses_the_edge_in_one_piece() {
    // The radius sets the edge, and then a budget for about ten bodies does.
    for (radius, budget) in [(50, 1000), (500, 110)] {
        let (wires, mut focus) = (&mut Wires::new(64), focus(budget).unwrap());
        focus.radius = Fx::from_int(radius);
        let mut pair = Pair::among(convoy(3), wires, Some(focus), 0);
        for _ in 0..60 {
            pair.update();
            let world = pair.follower().state().world();
            let mut cars: Vec<_> = world.bodies().map(|it| it.id()).collect();
            cars.sort_by_key(|it| it.number);
            let lags: Vec<_> = cars.iter().map(|&it| world.lag(it)).collect();
            assert!(lags.contains(&0) && lags.iter().any(|&it| it >= 9));
            assert!(lags.chunks(3).all(|it| it == [it[0]; 3]), "{lags:?}");
            let speed = |car| world.motion(car).unwrap().velocity.x.round_int();
            assert!(cars.into_iter().all(|it| speed(it) == SPEED));
        }
    }
}

#[test]
fn what_is_near_answers_at_once_and_the_rest_a_round_trip_later() {
    let wires = &mut Wires::new(64);
    let mut pair = Pair::new(wires, focus(100), 0);
    let world = pair.follower().state().world();
    let distance = |body: &BodyRef<'_>| body.pose().position.x.abs();
    let ends = [
        world.bodies().min_by_key(distance),
        world.bodies().max_by_key(distance),
    ];
    let (bodies, mut first_moves) = (ends.map(|it| it.unwrap().id()), [None; 2]);
    let lags = bodies.map(|body| u64::from(world.lag(body)));
    let depth = pair.follower().tick() - pair.follower().confirmed_tick();
    assert!(lags == [0, depth] && depth >= 9, "{lags:?} of {depth}");
    for body in bodies {
        pair.follower().act(&body).unwrap();
    }
    for frame in 0..30 {
        pair.update();
        for (first, body) in first_moves.iter_mut().zip(bodies) {
            let pose = pair.follower().state().world().body(body).unwrap().pose();
            *first = first.or((pose.position.z > Fx::HALF).then_some(frame));
        }
    }
    assert!(
        matches!(first_moves, [Some(0), Some(9..=14)]),
        "{first_moves:?}"
    );
}

#[test]
fn a_feed_hides_the_jump_at_the_edge() {
    for jitter in [0, 60] {
        let wires = &mut Wires::new(64);
        let mut pair = Pair::new(wires, focus(100), jitter);
        let mut feed = Feed::owned(&LIMITS).unwrap();
        let (mut drawn, mut real) = (BTreeMap::new(), BTreeMap::new());
        // The least and the most that any body moved in a tick.
        let (mut drawn_steps, mut real_steps) = ([Fx::ZERO; 2], [Fx::ZERO; 2]);
        let widen = |range: &mut [Fx; 2], it: Fx| *range = [range[0].min(it), range[1].max(it)];
        for frame in 0..360 {
            if frame == 300 {
                pair.simulator.peer(Node(0)).unwrap().pause_at(0);
            }
            // A body that flies out only waits at the edge. One that the focus leaves goes back.
            let mut focus = focus(100).unwrap();
            focus.centre.x = Fx::from_int(frame / 45 % 2 * 70);
            pair.follower().set_focus(Some(focus));
            pair.update();
            let (room, is_running) = (pair.follower(), frame < 300);
            let (now, world) = (room.moment(), room.state_mut().world_mut());
            feed.update(world, now, |_, change| {
                if let Change::Moved { body, poses } = change {
                    drawn.insert(body.number, poses.to);
                    let step = poses.to.position.x - poses.from.position.x;
                    is_running.then(|| widen(&mut drawn_steps, step));
                }
            })
            .unwrap();
            for body in world.bodies() {
                let last = real.insert(body.id().number, body.pose());
                let step = body.pose().position.x - last.unwrap_or(body.pose()).position.x;
                is_running.then(|| widen(&mut real_steps, step));
            }
        }
        let [drawn_steps, real_steps] = [drawn_steps, real_steps].map(|it| it.map(Fx::round_int));
        assert!(real_steps[0] <= -7 && real_steps[1] >= 9, "{real_steps:?}");
        assert!(
            drawn_steps[0] == 0 && drawn_steps[1] <= 3,
            "{drawn_steps:?}"
        );
        assert_eq!(drawn, real, "in a pause all is drawn where it is");
    }
}
