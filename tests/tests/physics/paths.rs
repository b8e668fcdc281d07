//! Vector instructions and threads change no bit.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rubblestep::*;
use rubblestep_tests::bodies::*;
use rubblestep_tests::{for_seeds, scenes};

/// Starts a thread for each job, the last first, and notes the most jobs that it was given.
struct Threads(usize, AtomicUsize);

impl Workers for Threads {
    fn count(&self) -> usize {
        self.0
    }

    fn run(&self, jobs: &mut [Job<'_>]) {
        self.1.fetch_max(jobs.len(), Relaxed);
        std::thread::scope(|scope| jobs.iter_mut().rev().for_each(|job| _ = scope.spawn(job)));
    }
}

/// Steps one world on the portable path alone, and another with vectors and a number of workers
/// that keeps changing. Gives the most jobs that ran at once, and the last report.
fn compare(ticks: usize, make: impl Fn() -> World<'static>) -> (usize, StepReport) {
    let (mut plain, mut quick) = (make(), make());
    plain.use_vectors(false);
    assert_eq!(plain.vectors(), None);
    let (crews, mut last) = (
        [1, 2, 3, 0, 8, 50].map(|count| Threads(count, 0.into())),
        None,
    );
    for tick in 0..ticks {
        let report = *last.insert(plain.step());
        assert_eq!(quick.step_with(&crews[tick / 3 % crews.len()]), report);
        assert!(plain.contact_events().eq(quick.contact_events()));
        assert_eq!(plain.state_hash(), quick.state_hash(), "tick {tick}");
    }
    let most = crews.map(|crew| crew.1.into_inner()).into_iter().max();
    (most.unwrap(), last.unwrap())
}

/// Bodies of all shapes and materials rain on a tray, a turntable and a wall, and some are tied.
fn medley(random: &mut Random, limits: &Limits) -> World<'static> {
    let mut world = world_with(limits, |settings| {
        settings.tick_rate = [20, 60, 120][random.below(3) as usize];
        settings.impact_damage = Some(ImpactDamage::DEFAULT).filter(|_| random.below(2) == 0);
    });
    loose(&mut world, [0.0; 3], [70, 40, 2]);
    fixed(&mut world, [30.0, 44.0, 0.0], [3, 40, 30]);
    let table = block(
        &mut world,
        BodyKind::Kinematic,
        [45.0, 50.0, 0.0],
        [30, 30, 2],
        PLAIN,
    );
    world.set_velocity(table, Vec3::ZERO, Vec3::Z).unwrap();
    let mut last = None;
    for n in 0..300 {
        let size = [0; 3].map(|_| 1 + random.below(5) as u16);
        let material = scenes::pick(random, &[PLAIN, PLAIN, LIGHTEST, HEAVIEST, ICE, RUBBER]);
        let at = [n % 10 * 8, n / 10 % 10 * 8, 4 + n / 100 * 8].map(f64::from);
        let body = block(&mut world, BodyKind::Dynamic, at, size, material.unwrap());
        turn(&mut world, body, scenes::rotation(random));
        let speed = Fx::from_int(if n % 40 == 0 { 3000 } else { 30 });
        let velocity = (random.direction() - Vec3::Z) * speed;
        world
            .set_velocity(body, velocity, random.direction())
            .unwrap();
        if n % 25 < 2 {
            world
                .add_joint(&JointDef::ball(body, last, vec(at)))
                .unwrap();
        }
        last = Some(body);
    }
    world
}

#[test]
fn every_path_and_number_of_workers_gives_the_same_bits() {
    for_seeds(4, |random| {
        let (jobs, report) = compare(72, || medley(&mut random.clone(), &Limits::new(4096, 600)));
        assert!(jobs == 8 && report.points > 300, "{jobs} jobs, {report:?}");
    });
}

/// Enough for several groups of islands in a tick: small stacks, some tied and some on a turntable,
/// and one large heap.
#[test]
fn islands_are_shared_out_without_changing_a_bit() {
    let (_, report) = compare(18, || {
        let (limits, random) = (Limits::new(2048, 1800), &mut Random::new(1));
        let mut world = world_with(&limits, |_| {});
        let table = block(
            &mut world,
            BodyKind::Kinematic,
            [0.0, 100.0, 0.0],
            [200, 30, 1],
            PLAIN,
        );
        world.set_velocity(table, Vec3::X, Vec3::ZERO).unwrap();
        for n in 0..550 {
            let [x, y] = [n % 25 * 8, n / 25 * 8].map(f64::from);
            let [under, over] =
                [1.5, 5.0].map(|z| block(&mut world, BodyKind::Dynamic, [x, y, z], [3; 3], RUBBER));
            world
                .set_velocity(over, random.direction() * Fx::from_int(n % 60), Vec3::Z)
                .unwrap();
            if n % 7 == 0 {
                world
                    .add_joint(&JointDef::ball(over, Some(under), vec([x, y, 5.0])))
                    .unwrap();
            }
        }
        for n in 0..600 {
            let at = [
                n % 10 * 3 + n / 100 % 2 - 100,
                n / 10 % 10 * 3 + n / 100 % 2,
                n / 100 * 2,
            ];
            loose(
                &mut world,
                at.map(f64::from),
                [2 + random.below(2) as u16, 3, 2],
            );
        }
        world
    });
    assert!(report.islands > 300 && report.points > 4000, "{report:?}");
}

/// It is divided into two bands, and then into four.
#[test]
fn one_large_island_is_shared_out_without_changing_a_bit() {
    for across in [12, 23] {
        let (jobs, report) = compare(12, || {
            let (limits, random) = (Limits::new(4096, 2200), &mut Random::new(1));
            let mut world = world_with(&limits, |_| {});
            for n in 0..4 * across * across {
                let layer = n / (across * across);
                let [x, y] = [n, n / across].map(|it| it % across * 4 + layer % 2 * 2);
                let body = loose(&mut world, [x, y, 2 * layer].map(f64::from), [3, 3, 2]);
                let velocity = random.direction() - Vec3::Z * Fx::from_int(4 * layer);
                world.set_velocity(body, velocity, Vec3::ZERO).unwrap();
            }
            world
        });
        assert!(jobs > 1 && report.islands == 1, "{jobs} jobs, {report:?}");
    }
}

#[test]
fn full_pools_drop_the_same_contacts_on_every_path() {
    for (pairs, contacts) in [(5000, 1024), (700, 1024), (5000, 40)] {
        let (jobs, report) = compare(9, || {
            let (mut limits, random) = (Limits::new(256, 128), &mut Random::new(1));
            (limits.pairs, limits.contacts) = (pairs, contacts);
            let mut world = world_with(&limits, |_| {});
            // All in each other, so that they have far more contacts than there is room for.
            for _ in 0..96 {
                let body = loose(&mut world, [0.0; 3], [8; 3]);
                turn(&mut world, body, scenes::rotation(random));
            }
            world
        });
        assert!(report.contacts_full && (jobs > 1 || contacts < 1024));
    }
}

#[test]
fn an_island_does_not_depend_on_those_that_it_is_solved_with() {
    let [alone, in_company] = [false, true].map(|company| {
        let mut world = world(|_| {});
        drop_pile(&mut world, &mut Random::new(1), [2, 4]);
        let own: Vec<_> = world.bodies().map(|body| body.id()).collect();
        for n in (0..60).filter(|_| company) {
            let at = [300 + n % 6 * 5, n % 4, 9 * n].map(f64::from);
            block(&mut world, BodyKind::Dynamic, at, [6; 3], RUBBER);
        }
        run(&mut world, 3.0);
        let state = |&body: &BodyId| (world.body(body).unwrap().pose(), world.motion(body));
        own.iter().map(state).collect::<Vec<_>>()
    });
    assert_eq!(alone, in_company);
}
