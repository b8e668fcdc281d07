use rubblestep::gameplay::*;
use rubblestep::*;
use rubblestep_tests::bodies::*;

pub const WOOD: MaterialId = MaterialId::new(0, 100);
const CHARCOAL: MaterialId = MaterialId::new(0, 101);

pub fn with_wood(seed: u64, change: impl FnOnce(&mut Settings)) -> World<'static> {
    let mut limits = Limits::new(2048, 512);
    (limits.joints, limits.stress_bricks, limits.strengths) = (256, 1024, 8);
    let mut world = world_with(&limits, change);
    let mut wood = Material::new([150, 110, 60, 255], Hardness::Soft, 500);
    (wood.flammable, wood.kind, wood.tag) = (true, MaterialKind::Wood, 0x1234);
    world.edit().define_material(WOOD, &wood).unwrap();
    world
        .edit()
        .define_material(CHARCOAL, &Material::CHARCOAL)
        .unwrap();
    assert_eq!(world.material(WOOD), wood);
    *world.random() = Random::new(seed);
    world
}

pub fn build(world: &mut World<'_>, size: [u16; 3], index_at: impl Fn(Voxel) -> u8) -> BodyId {
    anchored(world, [0.0; 3], size, &FromFn::new(size, index_at))
}

fn burn(world: &mut World<'_>, fire: &Fire, seconds: u32) {
    for _ in 0..seconds * world.settings().tick_rate {
        fire.burn(world).unwrap();
        world.step();
        assert!(Fire::flames(world).count() <= fire.most_flames as usize);
    }
    world.check_invariants();
}

fn fuel(world: &World<'_>) -> u64 {
    world.voxels_of(WOOD) + world.voxels_of(CHARCOAL)
}

#[test]
fn a_thin_wall_chars_and_is_mostly_gone_within_a_minute() {
    rubblestep_tests::for_seeds(12, |random| {
        let (rate, thickness) = (
            [30, 60][random.below(2) as usize],
            random.range(1..=2) as u16,
        );
        let mut world = with_wood(random.next_u64(), |it| it.tick_rate = rate);
        build(&mut world, [30, thickness, 30], |_| WOOD.index);
        let (whole, at) = (
            fuel(&world),
            [between(random, 0.0, 30.0), 0.0, between(random, 0.0, 30.0)],
        );
        assert!(Fire::DEFAULT.ignite(&mut world, vec(at)).unwrap());
        burn(&mut world, &Fire::DEFAULT, 3);
        assert!(fuel(&world) == whole && world.voxels_of(CHARCOAL) > 0);
        burn(&mut world, &Fire::DEFAULT, 57);
        assert!(fuel(&world) < whole / 4, "{} of {whole}", fuel(&world));
    });
}

#[test]
fn it_spares_masonry_and_is_stopped_by_it() {
    rubblestep_tests::for_seeds(4, |random| {
        let mut world = with_wood(random.next_u64(), |_| {});
        // Two wooden panels on a stone base, with a sheet of stone between them.
        let body = build(&mut world, [41, 21, 32], |[x, y, z]| match (x, y, z) {
            (20, ..) | (.., 0) => PLAIN.index,
            (_, 10, ..20) => WOOD.index,
            _ => 0,
        });
        let stone = world.voxels_of(PLAIN);
        assert!(
            !Fire::DEFAULT
                .ignite(&mut world, vec([20.5, 10.0, 30.0]))
                .unwrap()
        );
        assert!(
            Fire::DEFAULT
                .ignite(&mut world, vec([10.0, 10.0, 5.0]))
                .unwrap()
        );
        burn(&mut world, &Fire::DEFAULT, 60);
        assert_eq!(
            (world.voxels_of(PLAIN), Fire::flames(&world).count()),
            (stone, 0)
        );
        let body = world.body(body).unwrap();
        assert!((21..41).all(|x| (1..20).all(|z| body.material_at([x, 10, z]) == Some(WOOD))));
        assert!(fuel(&world) < 380 + 380 / 2, "{}", fuel(&world));
    });
}

#[test]
fn it_leaps_a_narrow_gap_but_not_a_wide_one() {
    for (gap, leaps) in [(0.0, true), (2.0, true), (12.0, false)] {
        let mut world = with_wood(1, |it| it.gravity = Vec3::ZERO);
        let [_, far] = [0.0, 2.0 + gap].map(|y| {
            block(
                &mut world,
                BodyKind::Dynamic,
                [0.0, y, 5.0],
                [20, 2, 20],
                WOOD,
            )
        });
        Fire::DEFAULT
            .ignite(&mut world, vec([10.0, 0.0, 15.0]))
            .unwrap();
        burn(&mut world, &Fire::DEFAULT, 30);
        assert_eq!(
            world.body(far).is_none_or(|it| it.voxels() < 800),
            leaps,
            "{gap}"
        );
    }
}

#[test]
fn a_burning_timber_frame_falls_by_itself() {
    rubblestep_tests::for_seeds(3, |random| {
        let mut world = with_wood(random.next_u64(), |it| it.collapse = true);
        build(&mut world, [30, 30, 32], |[x, y, z]| match z {
            30.. => PLAIN.index,
            _ => {
                WOOD.index
                    * u8::from(
                        [x, y, z + 3]
                            .iter()
                            .filter(|&&it| !(3..27).contains(&it))
                            .count()
                            >= 2,
                    )
            }
        });
        let top = |world: &World<'_>| {
            world
                .bodies()
                .map(|it| it.world_box().max[2])
                .max()
                .unwrap()
        };
        burn(&mut world, &Fire::DEFAULT, 2);
        assert_eq!(world.bodies().count(), 1);
        let standing = top(&world);
        Fire::DEFAULT
            .ignite(&mut world, vec([0.0, 0.0, 2.0]))
            .unwrap();
        burn(&mut world, &Fire::DEFAULT, 60);
        assert!(
            top(&world) < standing * 3 / 4,
            "{} of {standing}",
            top(&world)
        );
    });
}

#[test]
fn flames_follow_their_piece_and_can_be_put_out() {
    let mut world = with_wood(0, |_| {});
    let post = build(&mut world, [4, 4, 60], |_| WOOD.index);
    for z in [2.0, 56.0] {
        assert!(
            Fire::DEFAULT
                .ignite(&mut world, vec([0.0, 2.0, z]))
                .unwrap()
        );
    }
    let cut = Volume::between(vec([0.0, 0.0, 30.0]), vec([4.0, 4.0, 50.0]));
    world.edit().hit(&Hit::volume(cut, Hardness::Hard)).unwrap();
    burn(&mut world, &Fire::DEFAULT, 1);
    let flames: Vec<_> = Fire::flames(&world).collect();
    assert!(flames[0].body == post && flames[1].body != post && flames[1].age == 60);
    assert_near([flames[1].point.z.to_f64()], [36.0], 1.0);
    assert_eq!(
        Fire::put_out(&mut world, vec([2.0, 2.0, 0.0]), fx(10.0)),
        Ok(1)
    );
    assert_eq!(
        Fire::put_out(&mut world, vec([2.0, 2.0, 36.0]), fx(10.0)),
        Ok(1)
    );
    burn(&mut world, &Fire::DEFAULT, 10);
    assert_eq!(fuel(&world), 16 * 40);
}

#[test]
fn a_fire_at_its_limit_burns_on_and_leaves_the_generator_alone() {
    let (mut world, mut fire) = (with_wood(0, |_| {}), Fire::DEFAULT);
    build(&mut world, [60, 8, 60], |_| WOOD.index);
    fire.most_flames = 4;
    fire.ignite(&mut world, vec([30.0, 0.0, 10.0])).unwrap();
    burn(&mut world, &fire, 40);
    assert_eq!(
        (Fire::flames(&world).count(), *world.random()),
        (4, Random::new(0))
    );
}
