//! A file as a game's level.

use rubblestep::feed::{Change, Feed, Moment};
use rubblestep::gameplay::{Fire, RigidCharacter};
use rubblestep::{BodyKind, Fx, Hardness, Hit, MaterialId, MaterialKind, Vec3, World};
use rubblestep_vox::{Bounds, Level, Palette, VoxelMap, write};

const CONCRETE: u16 = 80;

/// A gallows with a long arm, a crate in the air beside it, and a sign that hangs on nothing.
fn yard() -> Vec<u8> {
    let object = |name: &str, boxes: &[([i32; 3], [i32; 3])]| {
        let mut voxels = VoxelMap::default();
        for &(at, size) in boxes {
            voxels.fill(Bounds::new(at, size), CONCRETE);
        }
        (name.to_string(), voxels)
    };
    let objects = [
        object("gallows", &[([0; 3], [4, 4, 40]), ([4, 1, 39], [60, 1, 1])]),
        object("crate", &[([21, 11, 5], [4; 3])]),
        object("sign", &[([43, 20, 13], [9, 1, 9])]),
    ];
    write(&objects, &Palette::default())
}

#[test]
fn named_objects_are_bodies_in_their_places_and_the_limits_serve_a_game() {
    let objects = [("crate", BodyKind::Dynamic), ("sign", BodyKind::Static)];
    let level = Level::read(&yard(), &objects).unwrap();
    let mut world = World::owned(&level.limits()).unwrap();
    let bodies = level.load(&mut world).unwrap();

    let below = |world: &World<'_>, x, y| {
        let hit = world.cast_ray(Vec3::from_ints(x, y, 99), -Vec3::Z, Fx::from_int(99));
        hit.map(|it| (Some(it.body), it.point.z.round_int()))
    };
    assert_eq!(below(&world, 2, 2), Some((bodies.scene, 40)));
    assert_eq!(below(&world, 23, 13), Some((bodies.named("crate"), 9)));
    assert_eq!(bodies.named("gallows"), None);

    let (mut feed, mut cues) = (Feed::owned(world.limits()).unwrap(), 0);
    let (mark, start, mut contacts) = (world.mark(), world.state_hash(), 0);
    for tick in 0..40 {
        if tick == 1 {
            let [post, sign] = [[2, 2, 20], [43, 20, 22]].map(|[x, y, z]| {
                let hit = Hit::sphere(Vec3::from_ints(x, y, z), Fx::from_int(4));
                world.edit().hit(&hit).unwrap().pieces
            });
            assert_eq!((post, sign), (1, 0));
        }
        world.step();
        contacts += world.contact_events().count();
        let count = |_: &rubblestep::Kernel<'_>, change| {
            cues += u32::from(matches!(change, Change::Cue(_)))
        };
        feed.update(&mut world, Moment::at(tick), count).unwrap();
    }
    assert!(cues > 0 && contacts > 0);
    world.edit().restore(&mark).unwrap();
    assert_eq!(world.state_hash(), start);
}

#[test]
fn with_stress_it_stands_until_it_is_hit() {
    let level = Level::read(
        &yard(),
        &[("crate", BodyKind::Prefab), ("sign", BodyKind::Prefab)],
    );
    let level = level.unwrap().with_substances();
    let mut world = World::owned(&level.limits().with_stress(512)).unwrap();
    level.load(&mut world).unwrap();
    let concrete = world.material(MaterialId::from_number(CONCRETE));
    assert_eq!(
        (concrete.hardness, concrete.density),
        (Hardness::Medium, 2400)
    );
    (0..30).for_each(|_| _ = world.step());
    assert_eq!((world.totals().bodies, world.totals().dust), (3, 0));
    let notch = Hit::sphere(Vec3::from_ints(0, 2, 10), Fx::from_ratio(33, 10));
    assert_eq!(world.edit().hit(&notch).unwrap().pieces, 0);
    (0..30).for_each(|_| _ = world.step());
    assert!(world.totals().bodies > 3);
}

#[test]
fn a_file_that_uses_nearly_every_colour_still_chars_and_leaves_the_game_a_palette() {
    const WOOD: u16 = 60;
    let (mut voxels, unused) = (VoxelMap::default(), 200);
    voxels.fill(Bounds::new([0; 3], [8; 3]), WOOD);
    for colour in (1..=255).filter(|&it| it != unused) {
        voxels.set([colour.into(), 20, 0], colour);
    }
    let file = write(&[("all".to_string(), voxels)], &Palette::default());
    let level = Level::read(&file, &[]).unwrap().with_substances();
    let mut world = World::owned(&level.limits()).unwrap();
    level.load(&mut world).unwrap();

    let skin = MaterialId::new(1, 255);
    (world
        .edit()
        .define_material(skin, &RigidCharacter::MATERIAL))
    .unwrap();
    assert!(
        Fire::DEFAULT
            .ignite(&mut world, Vec3::from_ints(4, 4, 8))
            .unwrap()
    );
    for _ in 0..120 {
        Fire::DEFAULT.burn(&mut world).unwrap();
        world.step();
    }
    let charcoal = MaterialId::from_number(unused);
    assert!(
        world.material(charcoal).kind == MaterialKind::Charcoal && world.voxels_of(charcoal) > 0
    );
}

#[test]
fn a_wrong_name_or_file_is_explained() {
    let why = |bytes: &[u8]| Level::read(bytes, &[("door", BodyKind::Dynamic)]).unwrap_err();
    assert_eq!(
        why(&yard()).to_string(),
        r#"the file has no object "door", only ["crate", "gallows", "sign"]"#
    );
    assert!(why(b"VOX ").to_string().starts_with("byte "));
}
