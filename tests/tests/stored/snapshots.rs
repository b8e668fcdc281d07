//! Saving, loading and comparing one moment.

use rubblestep::file::{FORMAT_VERSION, FileError, Header, RULES_VERSION, Reader, Writer};
use rubblestep::*;

use crate::rubble::{Forgery, LIMITS, Notes, empty, played, saved, tick, with_versions};

fn load(file: &[u8], state: &mut impl Leaves) -> Result<(), FileError> {
    Snapshot::open(&file)?.load(state)
}

#[test]
fn a_world_that_is_loaded_over_another_goes_on_alike() {
    let (mut world, mut other) = (played(1, 50), played(2, 70));
    let file = saved(&mut world);
    load(&file, &mut other).unwrap();
    assert_eq!(other.poll_event(), Some(Event::Overflow));
    assert_eq!(other.poll_event(), None);
    assert_eq!(other.totals(), world.totals());
    assert_eq!(saved(&mut other), file);
    let summary = *Snapshot::open(&file).unwrap().summary();
    assert_eq!(
        (summary.hash, summary.state_hash),
        (world.hash(), world.state_hash())
    );
    for _ in 0..60 {
        tick(&mut world);
        tick(&mut other);
        assert_eq!(Difference::between(&mut world, &mut other), None);
    }
}

#[test]
fn a_cleared_world_is_as_new() {
    let mut world = played(1, 50);
    world.clear();
    assert_eq!(world.state_hash(), empty().state_hash());
    assert_eq!(
        (world.totals(), world.needs()),
        (Totals::default(), Some(Limits::NOTHING))
    );
}

#[test]
fn a_kernel_and_a_world_load_each_other() {
    let (mut world, mut kernel) = (played(1, 50), Kernel::owned(&LIMITS).unwrap());
    load(&saved(&mut world), &mut kernel).unwrap();
    assert_eq!(
        (kernel.hash(), kernel.totals()),
        (world.hash(), world.totals())
    );
    let mut again = empty();
    load(&saved(&mut kernel), &mut again).unwrap();
    assert_eq!(Difference::between(&mut kernel, &mut again), None);
    assert!(again.step().awake > 10);
}

#[test]
fn the_stated_limits_are_enough_and_none_can_be_less() {
    let mut world = played(1, 50);
    let file = saved(&mut world);
    let needs = Snapshot::open(&file).unwrap().summary().needs;
    let mut buffer = vec![0; World::bytes(&needs)];
    let mut snug = World::new(&needs, &mut buffer).unwrap();
    load(&file, &mut snug).unwrap();
    assert_eq!(snug.state_hash(), world.state_hash());
    let fields: [fn(&mut Limits) -> &mut u32; 9] = [
        |it| &mut it.bodies,
        |it| &mut it.shapes,
        |it| &mut it.bricks,
        |it| &mut it.mixed_bricks,
        |it| &mut it.materials,
        |it| &mut it.joints,
        |it| &mut it.anchors,
        |it| &mut it.pairs,
        |it| &mut it.contacts,
    ];
    let unstated = saved(&mut Forgery::of(&mut world));
    for field in fields {
        let mut less = needs;
        *field(&mut less) -= 1;
        let mut small = World::owned(&less).unwrap();
        assert!(matches!(load(&file, &mut small), Err(FileError::World(_))));
        assert!(matches!(
            load(&unstated, &mut small),
            Err(FileError::Leaf { .. })
        ));
    }
}

#[test]
fn every_flipped_byte_and_every_cut_is_refused_without_harm() {
    let (file, mut running) = (saved(&mut played(1, 12)), played(2, 12));
    let before = running.state_hash();
    for at in 0..file.len() {
        let mut flipped = file.clone();
        flipped[at] ^= 1 << (at % 8);
        assert!(load(&flipped, &mut running).is_err(), "byte {at}");
        assert!(matches!(
            load(&file[..at], &mut running),
            Err(FileError::CutShort | FileError::Foreign)
        ));
    }
    assert_eq!(
        load(b"VOX and so on and so forth", &mut running),
        Err(FileError::Foreign)
    );
    assert_eq!(
        load(&with_versions(&file, 99, 1), &mut running),
        Err(FileError::Format(99))
    );
    assert_eq!(running.state_hash(), before);
}

#[test]
fn a_lost_section_is_noticed_and_an_unknown_one_is_passed_over() {
    let mut world = played(1, 12);
    let file = saved(&mut world);
    let mut reader = Reader::new(&file, Header::BYTES);
    let mut start = 0;
    while reader.next_section().unwrap() != Some(Section::ANCHORS.0.into()) {
        start = reader.end_section().unwrap() as usize;
    }
    let end = reader.end_section().unwrap() as usize;
    let lost = [&file[..start], &file[end..]].concat();
    assert!(matches!(
        load(&lost, &mut empty()),
        Err(FileError::Damaged(_))
    ));

    let (mut grown, mut loaded) = (file[..start].to_vec(), empty());
    Writer::new(&mut grown)
        .section(999, |out| out.put(&[7; 10_000]))
        .unwrap();
    grown.extend(&file[start..]);
    load(&grown, &mut loaded).unwrap();
    assert_eq!(loaded.state_hash(), world.state_hash());
}

#[test]
fn a_bad_leaf_behind_good_checksums_is_taken_back() {
    let mut forgery = Forgery::of(&mut played(1, 50));
    forgery.first(Section::MOTIONS)[0] = 0xFF;
    let file = saved(&mut forgery);
    let (mut running, mut twin) = (played(2, 30), played(2, 30));
    let error = load(&file, &mut running).unwrap_err();
    assert!(matches!(
        error,
        FileError::Leaf {
            section: Section::MOTIONS,
            emptied: false,
            ..
        }
    ));
    for _ in 0..20 {
        tick(&mut running);
        tick(&mut twin);
    }
    assert_eq!(running.state_hash(), twin.state_hash());

    let mut limits = LIMITS;
    limits.journal_bytes = 1000;
    let mut forgetful = World::owned(&limits).unwrap();
    assert!(matches!(
        load(&file, &mut forgetful),
        Err(FileError::Leaf { emptied: true, .. })
    ));
    assert_eq!(forgetful.state_hash(), empty().state_hash());
}

#[test]
fn other_rules_drop_the_caches_alone() {
    let (mut world, mut loaded) = (played(1, 50), empty());
    let mut forgery = Forgery::of(&mut world);
    *forgery.first(Section::CONTACTS) = b"some other encoding".to_vec();
    load(
        &with_versions(&saved(&mut forgery), FORMAT_VERSION, RULES_VERSION + 1),
        &mut loaded,
    )
    .unwrap();
    assert_eq!(
        loaded.hash_of(|it| !it.is_cache()),
        world.hash_of(|it| !it.is_cache())
    );
    assert_eq!(loaded.section_hash(Section::CONTACTS), 0);
    assert!(loaded.step().points > 0);
}

#[test]
fn a_game_adds_long_leaves_of_its_own() {
    let mut random = Random::new(3);
    let notes = Notes(
        [
            (9, (0..50_000).map(|_| random.below(256) as u8).collect()),
            (u64::MAX, vec![]),
        ]
        .into(),
    );
    let mut game = (played(1, 12), notes);
    let file = saved(&mut game);
    let (snapshot, mut loaded) = (Snapshot::open(&file).unwrap(), (empty(), Notes::default()));
    assert_eq!(
        snapshot.load(&mut loaded),
        Err(FileError::BufferTooSmall(50_000))
    );
    snapshot
        .load_with(&mut loaded, &mut vec![0; snapshot.buffer_bytes()])
        .unwrap();
    assert_eq!(
        (loaded.0.state_hash(), &loaded.1),
        (game.0.state_hash(), &game.1)
    );
    snapshot.load(&mut empty()).unwrap();

    loaded.1.0.get_mut(&9).unwrap()[40_000] ^= 1;
    let difference = Difference::between(&mut game, &mut loaded).unwrap();
    assert_eq!(
        difference.to_string(),
        "leaf 9 of section 200: byte 40000 differs"
    );
}

#[test]
fn a_level_names_its_prefabs() {
    let mut world = played(1, 0);
    let ids: Vec<BodyId> = world.bodies().map(|body| body.id()).collect();
    let (names, mut file) = (
        [(ids[0], "plant"), (ids[1], "plank"), (ids[2], "Tür")],
        Vec::new(),
    );
    Snapshot::save_with(
        &mut world,
        &Annex::new().with_names(&names).with_note(b"by us"),
        &mut file,
    )
    .unwrap();
    let (level, mut game) = (Snapshot::open(&file).unwrap(), empty());
    level.load(&mut game).unwrap();
    let plank = level.body_named("plank").unwrap().unwrap();
    let copy = game
        .edit()
        .spawn_prefab(&BodyDef::new(BodyKind::Dynamic), plank)
        .unwrap();
    assert_eq!(game.body(copy).unwrap().voxels(), 9 * 4 * 3);
    assert_eq!(level.body_named("plan"), Ok(None));
    let mut listed = Vec::new();
    level
        .visit_names(&mut [0; 8], &mut |body, name| {
            listed.push((body, name.to_owned()))
        })
        .unwrap();
    assert_eq!(listed, names.map(|(body, name)| (body, name.to_owned())));
    assert_eq!(level.note(&mut [0; 8]), Ok(&b"by us"[..]));
}

#[test]
fn a_difference_names_its_object_and_field() {
    let differing = |change: &dyn Fn(&mut World<'_>, BodyId)| {
        let (mut world, mut changed) = (played(1, 0), played(1, 0));
        let last = changed.bodies().last().unwrap().id();
        change(&mut changed, last);
        Difference::between(&mut world, &mut changed)
            .unwrap()
            .to_string()
    };
    let pushed = differing(&|world, body| {
        world
            .set_velocity(body, Vec3::from_ints(0, -2, 0), Vec3::ZERO)
            .unwrap()
    });
    assert_eq!(pushed, "motion of body 28: velocity[1] is 0 against -2");
    assert_eq!(
        differing(&|world, body| world.edit().set_tag(body, 5).unwrap()),
        "body 28: tag is 0 against 5"
    );
    assert_eq!(
        differing(&|world, body| world.edit().remove_body(body).unwrap()),
        "body 28: only the first has it"
    );
    let prick = Hit::sphere(Vec3::from_ints(1, 2, 35) + Vec3::splat(Fx::HALF), Fx::HALF);
    let cut = differing(&|world, _| world.edit().hit(&prick).map(drop).unwrap());
    assert_eq!(
        cut,
        "brick at [0, 0, 32] of shape 2: voxel [1, 2, 3] is 1 against 0"
    );
}
