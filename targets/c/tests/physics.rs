//! Physics and snapshots, called as C calls them.

#![allow(unsafe_code, reason = "every function under test takes raw pointers")]

#[macro_use]
mod calls;

use std::ffi::c_void;
use std::ptr::null_mut;

use rubblestep::{Annex, Block, BodyDef, BodyKind, Limits, MaterialId, Snapshot, Vec3, World};
use rubblestep_c::RubbleStatus::*;
use rubblestep_c::*;

const ONE: RubbleFx = 1 << 32;
const ALL: RubbleFilter = RubbleFilter {
    layers: u32::MAX,
    mask: u32::MAX,
};

fn at(x: i32, y: i32, z: i32) -> RubbleVec3 {
    Vec3::from_ints(x, y, z).into()
}

#[track_caller]
fn assert_near(got: RubbleFx, expected: f64) {
    assert!(
        (got as f64 / ONE as f64 - expected).abs() < 0.05,
        "{} is not {expected}",
        got as f64 / ONE as f64
    );
}

fn buffer(bytes: usize) -> *mut c_void {
    vec![0u64; bytes.div_ceil(8)].leak().as_mut_ptr().cast()
}

fn world(limits: &RubbleLimits) -> *mut RubbleKernel {
    let bytes = get!(rubble_world_bytes(limits));
    get!(rubble_world_init(limits, buffer(bytes), bytes))
}

/// A level made in Rust with a cube of side 4 in the air, and that world.
fn level() -> (Vec<u8>, World<'static>) {
    let (mut world, mut file) = (World::owned(&Limits::new(64, 16)).unwrap(), Vec::new());
    let def = BodyDef::new(BodyKind::Dynamic).at(Vec3::from_ints(0, 0, 20));
    let cube = world
        .edit()
        .spawn(&def, &Block::new([4; 3], MaterialId::new(0, 1)))
        .unwrap();
    let (names, mut annex) = ([(cube, "cube")], Annex::default());
    annex.names = &names;
    Snapshot::save_with(&mut world, &annex, &mut file).unwrap();
    (file, world)
}

fn loaded() -> (*mut RubbleKernel, RubbleId) {
    let (file, kernel) = (level().0, world(&get!(rubble_limits(32, 8))));
    call!(rubble_load(kernel, file.as_ptr(), file.len()));
    (
        kernel,
        get!(rubble_snapshot_body_named(
            file.as_ptr(),
            file.len(),
            c"cube".as_ptr()
        )),
    )
}

fn run(kernel: *mut RubbleKernel, ticks: u32) {
    for _ in 0..ticks {
        assert!(!get!(rubble_step(kernel)).contacts_full);
    }
}

unsafe extern "C" fn append(file: *mut c_void, bytes: *const u8, length: usize) -> i32 {
    unsafe { (*file.cast::<Vec<u8>>()).extend(std::slice::from_raw_parts(bytes, length)) };
    0
}

#[test]
fn a_level_falls_as_in_rust_and_its_snapshot_goes_back() {
    let ((kernel, cube), mut rust, mut contacts) =
        (loaded(), level().1, Vec::<RubbleContactEvent>::new());
    for _ in 0..60 {
        rust.step();
        run(kernel, 1);
        contacts.extend::<Vec<RubbleContactEvent>>(list!(rubble_contact_events(kernel)));
    }
    assert_eq!(get!(rubble_state_hash(kernel)), rust.state_hash());
    assert_eq!(
        (contacts[0].kind, contacts[0].first),
        (RUBBLE_CONTACT_BEGAN, cube)
    );
    assert_near(get!(rubble_motion(kernel, cube)).centre.z, 2.0);

    let mut file = Vec::<u8>::new();
    call!(rubble_save(kernel, Some(append), (&raw mut file).cast()));
    let mut back = World::owned(&Limits::new(8, 4)).unwrap();
    Snapshot::open(&file).unwrap().load(&mut back).unwrap();
    assert_eq!(back.state_hash(), rust.state_hash());
}

#[test]
fn a_level_loads_under_its_least_limits_and_bad_files_do_no_harm() {
    let (mut file, mut rust) = level();
    let mut had = RubbleLimits::default();
    let mut needs = get!(rubble_snapshot_limits(file.as_ptr(), file.len(), &mut had));
    assert_eq!((had.bricks, needs.bricks), (64, 1));
    let bytes = get!(rubble_kernel_bytes(&needs));
    let kernel = get!(rubble_kernel_init(&needs, buffer(bytes), bytes));
    call!(rubble_load(kernel, file.as_ptr(), file.len()));
    assert_eq!(
        unsafe { rubble_step(kernel, &mut RubbleStepReport::default()) },
        NoPhysics
    );
    needs.bricks = 0;
    assert_eq!(
        unsafe { rubble_load(world(&needs), file.as_ptr(), file.len()) },
        FullBricks
    );
    assert_eq!(
        unsafe { rubble_load(kernel, file[1..].as_ptr(), file.len() - 1) },
        ForeignFile
    );
    let middle = file.len() / 2;
    file[middle] ^= 1;
    assert_eq!(
        unsafe { rubble_load(kernel, file.as_ptr(), file.len()) },
        Malformed
    );
    assert_eq!(get!(rubble_hash(kernel)), rust.hash());
}

#[test]
fn settings_pushes_and_motors_act() {
    let (kernel, cube) = loaded();
    let settings = RubbleSettings {
        gravity: at(0, 0, 0),
        tick_rate: 30,
        ..get!(rubble_settings(kernel))
    };
    call!(rubble_set_settings(kernel, &settings));
    assert_eq!(get!(rubble_settings(kernel)), settings);
    call!(rubble_set_velocity(kernel, cube, at(1, 0, 0), at(0, 0, 0)));
    call!(rubble_apply_impulse(
        kernel,
        cube,
        at(0, 128, 0),
        at(2, 2, 22)
    ));
    call!(rubble_apply_force(
        kernel,
        cube,
        at(0, 0, 64 * 90),
        at(0, 0, 0)
    ));
    run(kernel, 1);
    let motion = get!(rubble_motion(kernel, cube));
    for (got, expected) in [
        (motion.velocity.x, 1.0),
        (motion.velocity.y, 2.0),
        (motion.velocity.z, 3.0),
    ] {
        assert_near(got, expected);
    }
    let def = RubbleJointDef {
        kind: RUBBLE_JOINT_HINGE,
        first: cube,
        points: [motion.centre; 2],
        ..Default::default()
    };
    let joint = get!(rubble_world_add_joint(kernel, &def));
    call!(rubble_set_motor(kernel, joint, ONE, 1_000_000 * ONE));
    run(kernel, 30);
    assert_near(get!(rubble_joint_state(kernel, joint)).position, 1.0);

    call!(rubble_lock_rotation(kernel, cube, true));
    call!(rubble_set_gravity_scale(kernel, cube, 2 * ONE));
    call!(rubble_set_filter(kernel, cube, ALL));
    let motion = get!(rubble_motion(kernel, cube));
    assert_eq!(
        (motion.rotation_locked, motion.gravity_scale, motion.filter),
        (true, 2 * ONE, ALL)
    );
}

#[test]
fn queries_characters_and_blasts_meet_the_cube() {
    let (kernel, cube) = loaded();
    run(kernel, 90);
    assert_near(
        get!(rubble_sweep_ray(
            kernel,
            at(2, 2, 9),
            at(0, 0, -1),
            99 * ONE,
            ALL
        ))
        .distance,
        5.0,
    );
    let pose = RubblePose {
        position: at(-9, 2, 2),
        ..Default::default()
    };
    let hit = get!(rubble_sweep_box(
        kernel,
        pose,
        at(1, 1, 1),
        at(20, 0, 0),
        ALL
    ));
    assert_eq!((hit.met, hit.body), (true, cube));
    let around = RubbleVolume {
        form: RUBBLE_SPHERE,
        radius: 12 * ONE,
        pose,
        ..Default::default()
    };
    let found: Vec<RubbleId> = list!(rubble_overlap(kernel, &around, ALL));
    assert_eq!(found, [cube]);

    let mut character = get!(rubble_character(at(2, 2, 5)));
    for _ in 0..30 {
        call!(rubble_move_character(kernel, &mut character, at(0, 0, 0)));
    }
    assert_eq!(character.ground_body, cube);

    let (mut report, mut hits) = (RubbleHitReport::default(), [RubbleBlastHit::default(); 2]);
    assert_eq!(
        get!(rubble_blast(
            kernel,
            at(-2, 2, 2),
            3 * ONE,
            100 * ONE,
            &mut report,
            hits.as_mut_ptr(),
            2
        )),
        1
    );
    assert!(
        report.removed > 0
            && hits[0].body == cube
            && get!(rubble_motion(kernel, cube)).velocity.x > ONE
    );
}

/// Steps the world as many times as its input says, or with a bug at most twice.
unsafe extern "C" fn step<const MOST: u8>(kernel: *mut c_void, input: *const u8, _: usize) -> i32 {
    for _ in 0..unsafe { *input }.min(MOST) {
        let _: RubbleStepReport = get!(rubble_step(kernel.cast()));
    }
    0
}

#[test]
fn a_recording_verifies_and_names_the_first_tick_of_a_bug() {
    let (kernel, mut file) = (loaded().0, Vec::<u8>::new());
    let mut recorder = RubbleRecorder {
        write: Some(append),
        context: (&raw mut file).cast(),
        ..Default::default()
    };
    call!(rubble_record_start(kernel, &recorder));
    for input in [1, 2, 0, 3, 1] {
        unsafe { step::<9>(kernel.cast(), &input, 1) };
        call!(rubble_record_tick(kernel, &mut recorder, &input, 1));
    }
    call!(rubble_record_finish(kernel, &recorder));
    let opened = rubblestep::recording::Recording::open(&file).unwrap();
    assert!(opened.ticks() == (0..5) && !opened.is_cut_short());
    let ticks: [(RubbleTickFunction, u64); 2] = [(Some(step::<9>), u64::MAX), (Some(step::<2>), 3)];
    for (tick, expected) in ticks {
        let (file, length, input) = (file.as_ptr(), file.len(), buffer(1).cast());
        assert_eq!(
            get!(rubble_verify(
                kernel,
                file,
                length,
                tick,
                kernel.cast(),
                input,
                1
            )),
            expected
        );
    }
}

/// A program that was compiled against the first release knows only the first fields.
#[test]
fn structs_of_the_first_release_are_read_and_written_no_further() {
    let mut limits = RubbleLimits {
        struct_size: 60,
        stress_bricks: 77,
        ..Default::default()
    };
    call!(rubble_limits(32, 8, &mut limits));
    assert_eq!(
        (limits.struct_size, limits.bricks, limits.stress_bricks),
        (60, 32, 77)
    );
    let kernel = world(&limits);
    assert_eq!(
        unsafe { rubble_set_collapse(kernel, true) },
        FullStressBricks
    );
    let struct_size = std::mem::offset_of!(RubbleStepReport, judged_bricks) as u32;
    let mut report = RubbleStepReport {
        struct_size,
        judged_bricks: 77,
        ..Default::default()
    };
    call!(rubble_step(kernel, &mut report));
    assert_eq!(
        (report.struct_size, report.tick, report.judged_bricks),
        (struct_size, 1, 77)
    );
    assert_eq!(struct_size, 32);
}

/// An anchored post of 2 by 2 voxels, 2 m high, that bears 5 MPa.
fn post_with_stress() -> (*mut RubbleKernel, RubbleId) {
    let (mut level, mut file) = (World::owned(&Limits::new(64, 16)).unwrap(), Vec::new());
    let post = Block::new([2, 2, 20], MaterialId::new(0, 1));
    let post = level
        .edit()
        .spawn(&BodyDef::new(BodyKind::Static), &post)
        .unwrap();
    let foot = rubblestep::VoxelBox {
        min: [0; 3],
        max: [2, 2, 1],
    };
    level.edit().add_anchor(post, foot).unwrap();
    Snapshot::save(&mut level, &mut file).unwrap();
    let kernel = world(&RubbleLimits {
        stress_bricks: 64,
        strengths: 16,
        ..get!(rubble_limits(64, 16))
    });
    call!(rubble_load(kernel, file.as_ptr(), file.len()));
    call!(rubble_set_strength(kernel, 1, 5 * ONE, 5 * ONE));
    (kernel, post.into())
}

#[test]
fn a_post_breaks_under_a_load_from_outside() {
    let (kernel, post) = post_with_stress();
    let mut tension = 0;
    assert_eq!(
        (get!(rubble_strength(kernel, 1, &mut tension)), tension),
        (5 * ONE, 5 * ONE)
    );
    assert_eq!(get!(rubble_reinforce(kernel, post, at(0, 0, -98))), 0);
    let loads = [RubbleLoad {
        point: at(0, 1, 19),
        force: at(5, 0, 0),
        ..Default::default()
    }];
    let loading = RubbleLoading {
        loads: loads.as_ptr(),
        load_count: 1,
        ..Default::default()
    };
    let report: RubbleStressReport = get!(rubble_apply_loads(kernel, post, &loading));
    // 5 kN on 1.8 m, over a modulus of 0.2³ / 6.
    assert_near(report.ratio, 0.005 * 1.8 / (0.008 / 6.0) / 5.0);
    assert_eq!(report.pieces, 1);
}

#[test]
fn a_post_collapses_under_its_weight_and_tells_of_it() {
    let (kernel, post) = post_with_stress();
    let _: RubbleEvent = get!(rubble_poll_event(kernel));
    call!(rubble_set_strength(kernel, 1, ONE / 100, ONE / 100));
    assert_near(
        get!(rubble_stress_at(kernel, post, [0, 0, 1].as_ptr())),
        1000.0 * 9.81 * 1.9 / 1e4,
    );
    call!(rubble_set_collapse(kernel, true));
    let settings = get!(rubble_settings(kernel));
    call!(rubble_set_settings(kernel, &settings));
    assert!(get!(rubble_collapse(kernel)));
    run(kernel, 40);
    let events = [0; 2].map(|_| -> RubbleEvent { get!(rubble_poll_event(kernel)) });
    assert!(
        events
            .iter()
            .all(|it| it.kind == RubbleEventKind::Creaked && it.ratio > ONE)
    );
    let crack: RubbleEvent = get!(rubble_poll_event(kernel));
    assert_eq!(
        (crack.kind, crack.area.min, crack.area.max),
        (RubbleEventKind::Cracked, [0, 0, 1], [2, 2, 2])
    );
}

struct Renderer {
    kernel: *mut RubbleKernel,
    changes: Vec<RubbleChange>,
    quads: usize,
}

unsafe extern "C" fn draw(user: *mut c_void, change: *const RubbleChange) {
    let (renderer, change) = unsafe { (&mut *user.cast::<Renderer>(), *change) };
    if change.kind == RubbleChangeKind::Brick {
        let place = change.brick.place.as_ptr();
        let quads: Vec<RubbleQuad> = list!(rubble_quads(renderer.kernel, change.body, place));
        renderer.quads += quads.len();
    }
    renderer.changes.push(change);
}

#[test]
fn a_feed_tells_of_a_fall_and_once_of_a_hit_that_is_made_twice() {
    use RubbleChangeKind::*;
    let ((kernel, cube), limits) = (loaded(), get!(rubble_limits(32, 8)));
    let bytes = get!(rubble_feed_bytes(&limits));
    let feed: *mut RubbleFeed = get!(rubble_feed_init(&limits, buffer(bytes), bytes));
    let update = |tick| {
        let (changes, quads) = (Vec::new(), 0);
        let mut renderer = Renderer {
            kernel,
            changes,
            quads,
        };
        let now = RubbleRoomState {
            tick,
            ..Default::default()
        };
        let user = (&raw mut renderer).cast();
        let report: RubbleFeedReport =
            get!(rubble_feed_update(feed, kernel, &now, Some(draw), user));
        assert!(!report.lost_cues && !report.may_repeat_cues);
        renderer
    };
    let kinds = |it: &Renderer| it.changes.iter().map(|it| it.kind).collect::<Vec<_>>();
    let first = update(0);
    assert_eq!(
        (kinds(&first), first.quads),
        (vec![Appeared, Moved, Brick], 6)
    );

    run(kernel, 1);
    let [fall] = update(1).changes[..] else {
        panic!("only the cube's pose has changed");
    };
    let midway: RubblePose = get!(rubble_pose_between(&fall.from, &fall.to, ONE / 2));
    let heights = [fall.to, midway, fall.from].map(|it| it.position.z);
    assert!(fall.body == cube && heights.is_sorted_by(|low, high| low < high));

    let mark = get!(rubble_mark(kernel));
    let radii = [2 * ONE; 3];
    let hit = || -> RubbleHitReport {
        get!(rubble_hit_spheres(
            kernel,
            at(0, 0, 20),
            radii.as_ptr(),
            std::ptr::null()
        ))
    };
    let (removed, cut) = (hit().removed, update(1));
    let cued = cut.changes.iter().filter(|it| it.kind == VoxelsCut);
    let cued = cued.flat_map(|it| it.brick.voxels).map(u64::count_ones);
    assert!(removed > 0 && u64::from(cued.sum::<u32>()) == removed);
    call!(rubble_restore(kernel, &mark));
    assert_eq!((hit().removed, kinds(&update(1))), (removed, vec![]));

    let (now, report) = (&Default::default(), &mut Default::default());
    let other =
        unsafe { rubble_feed_update(kernel.cast(), kernel, now, Some(draw), null_mut(), report) };
    assert_eq!(other, Invalid);
}
