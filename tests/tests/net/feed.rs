//! A renderer that knows only what a feed tells it.

use std::collections::BTreeMap;

use rubblestep::feed::{Change, CueKind, Feed, FeedReport, Moment, Poses};
use rubblestep::game::{Context, Game, Play};
use rubblestep::hal::{Micros, Node};
use rubblestep::net::{Config, PeerId, Room, Simulator, Status, Wires};
use rubblestep::*;
use rubblestep_tests::{for_seeds, scenes, tower};

use crate::party::KEY;

type Mesh = Vec<(Voxel, Voxel, Face, [u8; 4], MaterialId)>;
type Meshes = BTreeMap<BrickCoord, Mesh>;

fn mesh(kernel: &Kernel<'_>, body: BodyRef<'_>, at: BrickCoord) -> Mesh {
    let quads = body.bricks_at(at).flat_map(|brick| body.quads(brick));
    let colour = |quad: &Quad| kernel.material(quad.material).colour;
    let face = |it: Quad| {
        (
            it.voxels.min,
            it.voxels.max,
            it.face,
            colour(&it),
            it.material,
        )
    };
    let mut mesh: Mesh = quads.map(face).collect();
    mesh.sort();
    mesh
}

#[derive(Default)]
struct Renderer {
    bodies: BTreeMap<BodyId, (Poses, Meshes)>,
    meshed: u64,
    unchanged: u64,
    particles: u64,
    cracks: u64,
}

impl Renderer {
    fn take(&mut self, kernel: &Kernel<'_>, change: Change) {
        match change {
            Change::Gone { body } => assert!(self.bodies.remove(&body).is_some()),
            Change::Appeared { body } => {
                assert!(self.bodies.insert(body, Default::default()).is_none())
            }
            Change::Moved { body, poses } => {
                let shown = &mut self.bodies.get_mut(&body).unwrap().0;
                assert!(std::mem::replace(shown, poses) != poses || poses == Poses::default());
            }
            Change::Brick { body, brick } => {
                let meshes = &mut self.bodies.get_mut(&body).unwrap().1;
                let new = mesh(kernel, kernel.body(body).unwrap(), brick);
                self.meshed += 1;
                self.unchanged += u64::from(meshes.remove(&brick).unwrap_or_default() == new);
                meshes.extend((!new.is_empty()).then_some((brick, new)));
            }
            Change::Cue(cue) => match cue.kind {
                CueKind::Removed(..) => self.particles += cue.points().count() as u64,
                kind => self.cracks += u64::from(kind == CueKind::Cracked),
            },
            _ => unreachable!(),
        }
    }

    fn assert_shows(&self, kernel: &Kernel<'_>) {
        let visible = || kernel.bodies().filter(|it| it.kind() != BodyKind::Prefab);
        assert!(visible().map(|it| it.id()).eq(self.bodies.keys().copied()));
        for body in visible() {
            let meshes = (body.bricks()).map(|it| (it.coord(), mesh(kernel, body, it.coord())));
            let meshes: Meshes = meshes.filter(|it| !it.1.is_empty()).collect();
            let (poses, shown) = &self.bodies[&body.id()];
            assert!(poses.to == body.pose() && *shown == meshes, "{body:?}");
        }
    }
}

/// Inputs change nothing, but each change of one makes the other peers rewind.
#[derive(Default, serde::Serialize, serde::Deserialize)]
struct Range;

impl Game for Range {
    const NAME: &str = "range";
    type Input = u8;
    type Action = Vec3;
    type Event = ();

    fn tick(&mut self, context: &mut Context<Self>) {
        context.world.step();
    }

    fn act(&mut self, context: &mut Context<Self>, _: PeerId, centre: Vec3) -> bool {
        let mut shell = tower::charge();
        shell.centre = centre;
        context.world.blast(&shell, |_| ()).is_ok()
    }
}

#[test]
fn under_constant_rollback_each_voxel_is_cued_once_and_only_changed_bricks_are_meshed() {
    let wires = &mut Wires::new(256);
    let (mut simulator, mut config) = (Simulator::new(1, wires), Config::new(KEY, 1));
    simulator.network.faults.delay = Micros::from_millis(100);
    config.tick_rate = 30;
    let play = Play::owned(Range, tower::standing(), config.window).unwrap();
    let host = simulator.insert(Node(0), Room::owned(play, &config).unwrap());
    host.host().unwrap();
    config.entropy += 1;
    simulator.insert(
        Node(1),
        Room::joining(Range, &config, Node(0), 1 << 30).unwrap(),
    );
    while simulator.peer(Node(1)).unwrap().status() != Status::Following {
        simulator.step(Micros(33_333), |_, _| ());
    }
    let (mut feed, mut renderer) = (Feed::owned(&tower::LIMITS).unwrap(), Renderer::default());
    const FRAMES: u64 = 240;
    for frame in 0..FRAMES {
        // The owner fells the tower. A follower's shell can be ordered a tick late, and the cracks
        // that it had predicted, which depend on the tick, would have been cued in vain.
        let shell = match frame {
            20 => Some((1, Vec3::from_ints(22, 4, 46))),
            80 => Some((0, tower::charge().centre)),
            _ => None,
        };
        if let Some((node, centre)) = shell {
            simulator.peer(Node(node)).unwrap().act(&centre).unwrap();
        }
        let owner = simulator.peer(Node(0)).unwrap();
        owner.input(0, &(frame as u8)).unwrap();
        simulator.step(Micros(33_333), |_, _| ());
        let room = simulator.peer(Node(1)).unwrap();
        let (now, world) = (room.moment(), room.state_mut().world_mut());
        let report = feed.update(world, now, |kernel, it| renderer.take(kernel, it));
        assert_eq!(report, Ok(FeedReport::default()));
        renderer.assert_shows(world);
    }
    let room = simulator.peer(Node(1)).unwrap();
    let (stats, totals) = (room.stats(), room.state().world().totals());
    println!(
        "{} rollbacks of {} ticks; {} particles for {totals:?}; {} of {} bricks unchanged",
        stats.rollbacks,
        stats.rewound_ticks,
        renderer.particles,
        renderer.unchanged,
        renderer.meshed
    );
    assert!(stats.rollbacks > FRAMES * 9 / 10 && stats.rewound_ticks > 3 * FRAMES);
    assert!(totals.removed + totals.dust > 300 && totals.debris_bodies > 8 && renderer.cracks > 0);
    assert_eq!(renderer.particles, totals.removed + totals.dust);
    assert_eq!(renderer.unchanged, 0);
}

#[test]
fn it_follows_any_edit_rewind_and_overflow() {
    let overflows = std::cell::Cell::new(0);
    for_seeds(12, |random| {
        let mut limits = scenes::roomy();
        limits.events = [16, 4096][random.below(2) as usize];
        let (mut kernel, mut renderer) = (scenes::world(&limits), Renderer::default());
        let (mut feed, mut mark) = (Feed::owned(&limits).unwrap(), kernel.mark());
        for tick in 0..40 {
            for _ in 0..random.below(4) {
                match random.below(8) {
                    0 => mark = kernel.mark(),
                    1 => _ = kernel.edit().restore(&mark),
                    _ => _ = scenes::edit(&mut kernel, random),
                }
            }
            let report = feed.update(&mut kernel, Moment::at(tick), |kernel, change| {
                renderer.take(kernel, change)
            });
            overflows.set(overflows.get() + u32::from(report.unwrap().lost_cues));
            renderer.assert_shows(&kernel);
        }
        assert!(renderer.meshed > 0 && renderer.unchanged * 10 <= renderer.meshed);
    });
    assert!(overflows.get() > 0);
}

/// A post, and the hits that take off its top and then bore a hole in that.
fn post() -> (World<'static>, BodyId, [Hit; 2]) {
    let mut world = tower::stone_world([9.0; 2], |_| ());
    let post = tower::structure(&mut world, &[([0; 3], [4, 4, 40], tower::STONE)]);
    let hit = |z, radius| Hit::sphere(Vec3::from_ints(2, 2, z), Fx::from_int(radius));
    (world, post, [hit(12, 4), hit(30, 1)])
}

fn particles(feed: &mut Feed<'_>, world: &mut World<'_>, now: Moment) -> Vec<Vec3> {
    let mut points = Vec::new();
    let report = feed.update(world, now, |_, change| {
        if let Change::Cue(cue) = change {
            points.extend(cue.points());
        }
    });
    assert_eq!(report, Ok(FeedReport::default()));
    points
}

#[test]
fn voxels_that_a_rollback_takes_from_another_piece_are_not_cued_again() {
    let ((mut world, _, [fell, bore]), mut now) = (post(), Moment::at(0));
    let feed = &mut Feed::owned(world.limits()).unwrap();
    now.predicted_from = Some(0);
    particles(feed, &mut world, now);
    let mark = world.mark();
    world.edit().hit(&bore).unwrap();
    assert_eq!(particles(feed, &mut world, now).len(), 8);
    world.edit().restore(&mark).unwrap();
    let felled = world.edit().hit(&fell).unwrap();
    assert_eq!(
        (felled.pieces, world.edit().hit(&bore).unwrap().removed),
        (1, 8)
    );
    assert_eq!(
        particles(feed, &mut world, now).len() as u64,
        felled.removed
    );
}

#[test]
fn a_piece_that_is_never_shown_has_its_cues_in_place_and_what_is_rebuilt_is_cued_again() {
    let (mut world, _, [fell, _]) = post();
    let feed = &mut Feed::owned(world.limits()).unwrap();
    particles(feed, &mut world, Moment::at(0));
    let (mark, top) = (world.mark(), Vec3::from_ints(2, 2, 30));
    for tick in 1..3 {
        world.edit().hit(&fell).unwrap();
        let all_of_it = Hit::sphere(top, Fx::from_int(17));
        world.edit().hit(&all_of_it).unwrap();
        let points = particles(feed, &mut world, Moment::at(tick));
        assert_eq!(
            (world.totals().bodies, points.len() as u64),
            (1, world.totals().removed)
        );
        assert_eq!(points.iter().map(|it| it.z.floor_int()).max(), Some(39));
        world.edit().restore(&mark).unwrap();
    }
}

#[test]
fn poses_lie_a_tick_apart_however_often_it_is_updated_and_end_equal() {
    let (mut world, ..) = post();
    let def = BodyDef::new(BodyKind::Kinematic).at(Vec3::from_ints(0, 50, 50));
    let cart = (world.edit().spawn(&def, &Block::new([2; 3], tower::STONE))).unwrap();
    let mut feed = Feed::owned(world.limits()).unwrap();
    let mut places_after = |speed, ticks| {
        (world.set_velocity(cart, Vec3::from_ints(speed, 0, 0), Vec3::ZERO)).unwrap();
        (0..ticks).for_each(|_| _ = world.step());
        let (now, mut places) = (Moment::at(world.tick()), None);
        let updated = feed.update(&mut world, now, |_, change| match change {
            Change::Moved { body, poses } if body == cart => {
                let shares = [Fx::ZERO, Fx::HALF, Fx::ONE];
                places = Some(shares.map(|share| poses.at(share).position.x.round_int()));
            }
            _ => {}
        });
        updated.map(|_| places).unwrap()
    };
    assert_eq!(places_after(120, 0), Some([0; 3]));
    assert_eq!(places_after(120, 1), Some([0, 1, 2]));
    assert_eq!(places_after(120, 0), None);
    assert_eq!(places_after(120, 3), Some([6, 7, 8]));
    assert_eq!(places_after(0, 1), Some([8; 3]));
    assert_eq!(places_after(0, 1), None);
}

#[test]
fn a_world_that_it_cannot_follow_is_refused() {
    let (mut silent, mut feed) = (Limits::new(8, 4), Feed::owned(&Limits::new(8, 4)).unwrap());
    silent.events = 0;
    for (limits, cause) in [(silent, "events"), (Limits::new(9, 4), "limits")] {
        let outcome = feed.update(
            &mut Kernel::owned(&limits).unwrap(),
            Moment::at(0),
            |_, _| (),
        );
        assert!(matches!(outcome, Err(Error::Invalid(what)) if what.starts_with(cause)));
    }
}
