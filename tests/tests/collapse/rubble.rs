//! Chunks from a hole, and the budget that clears them.

use rubblestep::*;
use rubblestep_tests::bodies::{fx, loose, run, vec};
use rubblestep_tests::for_seeds;
use rubblestep_tests::model::cells_of;
use rubblestep_tests::tower::*;

#[test]
fn rubble_is_its_share_of_the_very_same_hole() {
    for_seeds(12, |random| {
        let (share, radius) = (
            random.between(fx(0.1), fx(0.7)),
            random.between(fx(7.0), fx(18.0)),
        );
        let boxes = [
            ([0; 3], [50, random.range(3..=30) as u16, 50], STONE),
            ([24, 0, 0], [1, 3, 50], ROCK),
        ];
        let hit =
            Hit::sphere(vec([25.0, 0.0, 25.0]), radius).ragged(random.next_u32() as u16, fx(2.0));
        let [(mut plain, wall), (mut chunky, _)] = [0, 1].map(|_| {
            let mut world = stone_world([3.0, 30.0], |_| ());
            let wall = structure(&mut world, &boxes);
            (world, wall)
        });
        let hole = plain.edit().hit(&hit).unwrap().removed;
        let report = chunky.edit().hit_with_rubble(&hit, share).unwrap();
        chunky.check_invariants();
        assert_eq!(
            cells_of(plain.body(wall).unwrap()),
            cells_of(chunky.body(wall).unwrap())
        );
        let kept = 1.0 - report.removed as f64 / hole as f64;
        assert!((kept - share.to_f64()).abs() < 0.12, "{kept} for {share}");
        assert!(report.pieces > 2 && pieces(&chunky)[0] < hole / 3);
        assert_eq!(all_voxels(&plain), all_voxels(&chunky));
    });
}

#[test]
fn a_hole_that_is_all_rubble_still_parts_what_it_crosses() {
    let world = &mut stone_world([3.0, 30.0], |_| ());
    structure(world, &[([0; 3], [2, 2, 80], STONE)]);
    world
        .edit()
        .hit_with_rubble(&Hit::sphere(vec([1.0, 1.0, 20.0]), fx(8.0)), Fx::ONE)
        .unwrap();
    assert_eq!((static_voxels(world), pieces(world)[0]), (48, 208));
}

#[test]
fn the_budget_clears_small_old_resting_pieces_first() {
    let world = &mut stone_world([3.0, 30.0], |_| ());
    let spots = [
        (0.0, 0.0, 16),
        (30.0, 9000.0, 2),
        (40.0, 0.0, 2),
        (50.0, 0.0, 2),
    ];
    let [large, moving, old, young] = spots.map(|(x, z, side)| {
        let body = loose(world, [x, 20.0, z], [side; 3]);
        world.edit().set_debris(body, true).unwrap();
        body
    });
    structure(world, &[([0; 3], [6, 6, 200], STONE)]);
    run(world, 1.0);
    let mut rules = BreakRules::DEFAULT;
    rules.debris_bodies = 4;
    world.edit().set_break_rules(&rules);
    for (height, cleared) in [(190.0, old), (180.0, young), (170.0, moving)] {
        assert!(world.body(cleared).is_some());
        let saw = Volume::between(vec([0.0, 0.0, height]), vec([6.0, 6.0, height + 1.0]));
        world.edit().hit(&Hit::volume(saw, Hardness::Hard)).unwrap();
        assert!(world.body(cleared).is_none() && world.body(large).is_some());
    }
}
