//! Files of every released format, which every later build must open whole. Never make them again.
//!
//! `world.snap` has a leaf of every kind that a world holds, `world.commands` built its structure
//! with every kind of command, and `world.txt` is what that world said of itself before it was saved.

use std::fmt::Write;

use rubblestep::file::{FileError, RULES_VERSION};
use rubblestep::game::{Context, Game, Play};
use rubblestep::net::{Odd, PeerId, Replica, Report};
use rubblestep::recording::{Recording, ReplayError};
use rubblestep::*;

use crate::rubble::{empty, with_versions};

macro_rules! format_1 {
    ($name:literal) => {
        include_bytes!(concat!("../../files/format1/", $name)).as_slice()
    };
}

/// The file as it is, and under rules 0, which were never any build's.
pub fn under_any_rules(file: &[u8]) -> [Vec<u8>; 2] {
    [file.to_vec(), with_versions(file, 1, 0)]
}

/// All that commands determine, read voxel by voxel.
pub fn describe_structure(kernel: &Kernel<'_>) -> String {
    let mut text = format!(
        "removed {} dust {}\n",
        kernel.totals().removed,
        kernel.totals().dust
    );
    for body in kernel.bodies() {
        let (id, bounds) = (body.id(), body.bounds());
        let what = format!(
            "{:?} tag {} debris {}",
            body.kind(),
            body.tag(),
            body.is_debris()
        );
        writeln!(
            text,
            "body {} {} {what} shapes {}",
            id.number,
            id.birth,
            body.shapes().count()
        )
        .unwrap();
        for z in bounds.min[2]..bounds.max[2] {
            for y in bounds.min[1]..bounds.max[1] {
                let row = (bounds.min[0]..bounds.max[0]).map(|x| body.material_at([x, y, z]));
                text.extend(row.map(|it| it.map_or('.', |it| char::from(b'0' + it.index))));
                text.push(' ');
            }
            writeln!(text, "at {} {} {z}", bounds.min[0], bounds.min[1]).unwrap();
        }
        for (anchor, area) in body.anchors() {
            writeln!(
                text,
                "anchor {} {:?} {:?}",
                anchor.number, area.min, area.max
            )
            .unwrap();
        }
    }
    for joint in kernel.joints() {
        let ends =
            [Some(joint.first), joint.second].map(|end| end.map(|it| (it.body.number, it.voxel)));
        writeln!(text, "joint {} tag {} {ends:?}", joint.id.number, joint.tag).unwrap();
    }
    let it = kernel.material(MaterialId::new(0, 2));
    let grip = [it.friction, it.restitution].map(Fx::to_bits);
    writeln!(
        text,
        "material {:?} {:?} {} {grip:?} {}",
        it.colour, it.hardness, it.density, it.collides
    )
    .unwrap();
    text
}

/// The same, and all else that a world tells but for the solver's caches.
pub fn describe(world: &mut World<'_>) -> String {
    let bits = |vector: Vec3| vector.to_array().map(Fx::to_bits);
    let mut text = describe_structure(world);
    for body in world.bodies().filter(|it| it.kind() != BodyKind::Prefab) {
        let (pose, it) = (body.pose(), world.motion(body.id()).unwrap());
        let (place, turn) = (
            bits(pose.position),
            pose.rotation.to_array().map(Fx::to_bits),
        );
        let traits = (
            it.asleep,
            it.rotation_locked,
            it.gravity_scale.to_bits(),
            it.filter.layers,
            it.filter.mask,
        );
        writeln!(
            text,
            "motion {place:?} {turn:?} {:?} {traits:?}",
            [it.velocity, it.spin].map(bits)
        )
        .unwrap();
    }
    for state in world.joints().filter_map(|it| world.joint_state(it.id)) {
        writeln!(text, "acts as {:?}", state.kind).unwrap();
    }
    let (it, rules, draw) = (
        world.settings(),
        world.break_rules(),
        { *world.random() }.next_u64(),
    );
    let damage = it
        .impact_damage
        .map(|it| [it.min_speed, it.toughness, it.max_radius].map(Fx::to_bits));
    writeln!(
        text,
        "settings {} {:?} {} {} {damage:?}",
        it.tick_rate,
        bits(it.gravity),
        it.ground,
        it.sleep
    )
    .unwrap();
    writeln!(
        text,
        "rules {:?}",
        [rules.min_piece, rules.debris_bodies, rules.debris_bricks]
    )
    .unwrap();
    writeln!(text, "tick {} draws {draw}", world.tick()).unwrap();
    text
}

fn description() -> String {
    String::from_utf8(format_1!("world.txt").to_vec())
        .unwrap()
        .replace('\r', "")
}

#[test]
fn a_snapshot_opens_whole() {
    for file in under_any_rules(format_1!("world.snap")) {
        let (snapshot, mut world) = (Snapshot::open(&file).unwrap(), empty());
        snapshot.load(&mut world).unwrap();
        assert_eq!(describe(&mut world), description());
        assert_eq!(world.hash(), snapshot.summary().hash);
        let keeps_caches = snapshot.header().rules == RULES_VERSION;
        assert_eq!(
            world.state_hash() == snapshot.summary().state_hash,
            keeps_caches
        );
        let prefab = snapshot.body_named("plank").unwrap().unwrap();
        assert_eq!(world.body(prefab).unwrap().kind(), BodyKind::Prefab);
        assert_eq!(snapshot.note(&mut [0; 16]).unwrap(), b"a note");
        assert!(world.step().awake > 0);
    }
}

#[test]
fn a_command_stream_builds_the_same_structure() {
    let mut kernel = Kernel::owned(&Limits::new(64, 32)).unwrap();
    kernel.edit().apply(format_1!("world.commands")).unwrap();
    assert_eq!(
        Some(&*describe_structure(&kernel)),
        description().split("motion").next()
    );
    assert_eq!(
        kernel.hash(),
        Snapshot::open(&format_1!("world.snap"))
            .unwrap()
            .summary()
            .hash
    );
}

/// Plays every tick from its effects, and gives the world and the count of voxels that are left.
pub fn watch(recording: &Recording<'_>) -> (World<'static>, u64) {
    let roomy = || World::owned(recording.limits()).unwrap();
    let (first, mut world) = (recording.keyframe(0).unwrap(), roomy());
    first.snapshot.load(&mut world).unwrap();
    let mut playback = recording.playback(&first);
    let buffer = &mut vec![0; recording.effects_buffer_bytes()];
    while let Some(tick) = playback.apply_next(&mut world.edit(), buffer).unwrap() {
        assert_eq!(world.hash(), tick.hash);
    }
    assert!(playback.position() == recording.ticks().end && !recording.is_cut_short());

    let mut last = roomy();
    recording
        .keyframe(u64::MAX)
        .unwrap()
        .snapshot
        .load(&mut last)
        .unwrap();
    assert_eq!(last.hash(), world.hash());
    for (sampled, exact) in world.bodies().zip(last.bodies()) {
        assert!(
            (sampled.pose().position - exact.pose().position).length() < Fx::from_ratio(1, 128)
        );
    }
    let voxels = world.bodies().map(|body| body.voxels()).sum();
    (world, voxels)
}

/// Under its own rules it must come out the same: if it does not, raise `RULES_VERSION`.
pub fn expect_of_simulating(recording: &Recording<'_>, outcome: Result<(), ReplayError>) {
    match recording.header().rules {
        RULES_VERSION => assert_eq!(outcome, Ok(())),
        other => assert_eq!(outcome, Err(FileError::Rules(other).into())),
    }
}

#[test]
fn a_recording_of_a_scenario_plays_whole() {
    for file in under_any_rules(format_1!("scenario.rec")) {
        let recording = Recording::open(&file).unwrap();
        let (mut world, voxels) = watch(&recording);
        let lost = world.totals().removed + world.totals().dust;
        // The scenario's three boxes.
        assert!(lost > 50 && voxels + lost == 4 * 4 * 30 + 5 * 4 * 3 + 2 * 2 * 2);
        assert_eq!(recording.ticks(), 0..90);
        expect_of_simulating(
            &recording,
            recording.verify(&mut world, &mut [0; 1024], &mut script::tick),
        );
    }
}

/// The game of `room.rec` and `room.desync`, which must stay as it is too.
#[derive(Default, serde::Serialize, serde::Deserialize)]
pub struct Dropper {
    pub held: u64,
    pub drops: u8,
}

impl Game for Dropper {
    const NAME: &str = "dropper";
    type Input = u8;
    type Action = u8;
    type Event = ();

    fn tick(&mut self, context: &mut Context<Self>) {
        self.held += context
            .inputs()
            .map(|(_, input)| u64::from(input))
            .sum::<u64>();
        context.world.step();
    }

    fn act(&mut self, context: &mut Context<Self>, _: PeerId, height: u8) -> bool {
        self.drops += 1;
        let def = BodyDef::new(BodyKind::Dynamic).at(Vec3::from_ints(0, 0, height.into()));
        context
            .world
            .edit()
            .spawn(&def, &Block::new([2; 3], MaterialId::new(0, 1)))
            .is_ok()
    }
}

pub fn dropper() -> Play<'static, Dropper> {
    Play::owned(
        Dropper::default(),
        World::owned(&Limits::new(8, 4)).unwrap(),
        16,
    )
    .unwrap()
}

#[test]
fn a_recording_of_a_room_plays_whole_and_holds_its_game() {
    for file in under_any_rules(format_1!("room.rec")) {
        let (recording, mut play) = (Recording::open(&file).unwrap(), dropper());
        assert_eq!((watch(&recording).1, recording.ticks()), (16, 0..120));
        play.load(&recording.keyframe(120).unwrap().snapshot)
            .unwrap();
        assert_eq!(
            (play.tick(), play.game().drops, play.game().held),
            (120, 2, 3 * 78)
        );
        expect_of_simulating(
            &recording,
            recording.verify(&mut play, &mut [0; 1024], &mut Play::apply_encoded),
        );
    }
}

#[test]
fn the_report_of_a_desync_opens() {
    let report = Report::open(format_1!("room.desync")).unwrap();
    let [mut ours, mut theirs] = [report.ours, report.theirs].map(|file| {
        let mut play = dropper();
        play.load(&Snapshot::open(&file).unwrap()).unwrap();
        play
    });
    assert_eq!(
        Difference::between(&mut ours, &mut theirs).unwrap().section,
        Section::CLOCK
    );
    let odd = report.explain(&mut ours, &mut theirs).map(|it| it.odd);
    assert_eq!(
        odd,
        if RULES_VERSION == 1 {
            Ok(Odd::Peer)
        } else {
            Err(FileError::Rules(1))
        }
    );
}

pub struct Idle;

impl hybrid::Game for Idle {
    const NAME: &str = "idle";
    type Input = ();
    type Action = ();
    type Call = ();

    fn host_tick(&mut self, _: &mut hybrid::Host<Self>) {}

    fn host_act(&mut self, _: &mut hybrid::Host<Self>, _: PeerId, (): ()) -> bool {
        true
    }
}

#[test]
fn a_snapshot_of_a_hybrid_room_opens_whole() {
    for file in under_any_rules(format_1!("hybrid.snap")) {
        let (snapshot, options) = (Snapshot::open(&file).unwrap(), hybrid::Options::new());
        let mut play = hybrid::Play::owned(Idle, empty(), &options).unwrap();
        play.load(&snapshot).unwrap();
        let body = play.body_of(net::PlayerId(0)).unwrap();
        assert_eq!(play.world().motion(body).unwrap().gravity_scale, Fx::HALF);
        assert_eq!(
            play.world().body(body).unwrap().pose().position,
            Vec3::from_ints(1, 2, 3)
        );
        assert_eq!((play.shared().get(7), play.tick()), (Some("seven"), 10));
        assert_eq!(play.state_hash(), snapshot.summary().state_hash);
    }
}
