use rubblestep::gameplay::TriggerEvent::{Entered, Left};
use rubblestep::gameplay::*;
use rubblestep::*;
use rubblestep_tests::bodies::*;

fn events<const N: usize>(
    trigger: &mut Trigger<N>,
    world: &World<'_>,
) -> (Vec<TriggerEvent>, usize) {
    let mut events = Vec::new();
    let waiting = trigger.update(world, |event| events.push(event)).unwrap();
    (events, waiting)
}

fn slice(world: &mut World<'_>, from: [f64; 3], to: [f64; 3]) {
    world
        .edit()
        .hit(&Hit::volume(
            Volume::between(vec(from), vec(to)),
            Hardness::Hard,
        ))
        .unwrap();
}

#[test]
fn a_body_that_flies_through_enters_and_leaves_on_time() {
    let mut world = small_space(60);
    let body = loose(&mut world, [0.5, 0.0, 0.0], [4; 3]);
    fixed(&mut world, [22.0, 8.0, 0.0], [2; 3]);
    world
        .set_velocity(body, vec([60.0, 0.0, 0.0]), Vec3::ZERO)
        .unwrap();
    let mut trigger: Trigger = Trigger::new(Volume::between(
        vec([20.0, -10.0, -10.0]),
        vec([30.0, 10.0, 10.0]),
    ));
    let mut seen = Vec::new();
    for tick in 1..=60 {
        world.step();
        seen.extend(
            events(&mut trigger, &world)
                .0
                .into_iter()
                .map(|it| (tick, it)),
        );
    }
    assert_eq!(seen, [(16, Entered(body)), (30, Left(body))]);
}

#[test]
fn pieces_enter_the_destroyed_leave_and_the_rest_wait_for_room() {
    let mut world = small_space(60);
    let bar = loose(&mut world, [0.0; 3], [30, 4, 4]);
    let mut trigger = Trigger::<2>::new(Volume::Sphere {
        centre: Vec3::ZERO,
        radius: fx(50.0),
    });
    assert_eq!(events(&mut trigger, &world), (vec![Entered(bar)], 0));
    slice(&mut world, [24.0, 0.0, 0.0], [25.0, 4.0, 4.0]);
    slice(&mut world, [18.0, 0.0, 0.0], [19.0, 4.0, 4.0]);
    let ids: Vec<_> = world.bodies().map(|it| it.id()).collect();
    assert_eq!(events(&mut trigger, &world), (vec![Entered(ids[1])], 1));
    world.edit().remove_body(bar).unwrap();
    assert_eq!(
        events(&mut trigger, &world),
        (vec![Left(bar), Entered(ids[2])], 0)
    );
    assert_eq!(trigger.inside(), &ids[1..]);
}

#[test]
fn a_pin_follows_its_voxel_through_splits_until_that_is_lost() {
    let mut world = small_space(60);
    let bar = loose(&mut world, [0.0; 3], [60, 4, 4]);
    let point = [57.25, 2.5, 4.0];
    let pin = Pin::new(&mut world, bar, vec(point)).unwrap();
    for x in [35.0, 50.0] {
        let before = pin.locate(&world).unwrap().0;
        slice(&mut world, [x, 0.0, 0.0], [x + 1.0, 4.0, 4.0]);
        let (body, pose) = pin.locate(&world).unwrap();
        assert!(body != before);
        assert_near(pose.position.to_f64(), point, 1e-6);
    }
    let tip = pin.locate(&world).unwrap().0;
    world
        .set_velocity(tip, vec([0.0, 0.0, 10.0]), Vec3::ZERO)
        .unwrap();
    run(&mut world, 1.0);
    assert_near(
        pin.locate(&world).unwrap().1.position.to_f64(),
        [57.25, 2.5, 14.0],
        0.01,
    );
    slice(&mut world, [57.0, 0.0, 13.0], [58.0, 4.0, 14.0]);
    assert_eq!(pin.locate(&world), None);
    assert_eq!(pin.remove(&mut world), Ok(()));
}
