//! Characters, vehicles, triggers, damage and fire, called as C calls them.

#![allow(unsafe_code, reason = "every function under test takes raw pointers")]

#[macro_use]
mod calls;

use std::ptr::{null, null_mut};

use rubblestep::gameplay::*;
use rubblestep::*;
use rubblestep_c::RubbleStatus::{BufferTooSmall, Invalid, Ok, StaleId};
use rubblestep_c::*;

const ONE: RubbleFx = 1 << 32;
const WOOD: MaterialId = MaterialId::new(0, 1);
const SKIN: MaterialId = MaterialId::new(0, 2);

fn at(x: i32, y: i32, z: i32) -> RubbleVec3 {
    Vec3::from_ints(x, y, z).into()
}

/// A wooden chassis and a wooden crate, in a world of C's and in one of Rust's.
fn twins() -> (*mut RubbleKernel, World<'static>, [BodyId; 2]) {
    let (mut world, mut file) = (World::owned(&Limits::new(256, 256)).unwrap(), Vec::new());
    let mut wood = Material::DEFAULT;
    (wood.flammable, wood.kind, wood.tag) = (true, MaterialKind::Wood, 9);
    world.edit().define_material(WOOD, &wood).unwrap();
    world
        .edit()
        .define_material(SKIN, &RigidCharacter::MATERIAL)
        .unwrap();
    let bodies = [(at(0, 0, 6), [40, 18, 6]), (at(8, -30, 0), [2; 3])].map(|(at, size)| {
        let def = BodyDef::new(BodyKind::Dynamic).at(at.into());
        world.edit().spawn(&def, &Block::new(size, WOOD)).unwrap()
    });
    Snapshot::save(&mut world, &mut file).unwrap();
    let limits = get!(rubble_limits(256, 256));
    let bytes: usize = get!(rubble_world_bytes(&limits));
    let buffer = vec![0u64; bytes.div_ceil(8)].leak().as_mut_ptr().cast();
    let kernel = get!(rubble_world_init(&limits, buffer, bytes));
    call!(rubble_load(kernel, file.as_ptr(), file.len()));
    (kernel, world, bodies)
}

#[test]
fn a_burning_truck_and_a_porter_do_what_they_do_in_rust() {
    let (kernel, mut world, [chassis, load]) = twins();
    let (start, walk, hold, spark) = (at(0, -30, 0), at(20, 5, 0), at(9, 0, 4), at(34, 1, 6));
    let mut person: RubbleRigidCharacter = get!(rubble_rigid_character_spawn(
        kernel,
        start,
        RigidCharacter::SIZE.as_ptr(),
        2
    ));
    let mut own =
        RigidCharacter::spawn(&mut world, start.into(), RigidCharacter::SIZE, SKIN).unwrap();
    (person.carried, own.carried) = (load.into(), Some(load));
    let wheels = [(34, 1), (34, 17), (6, 1), (6, 17)]
        .map(|(x, y)| WheelDef::new(at(x, y, 0).into(), x > 20));
    let defs = wheels.map(|it| RubbleWheelDef {
        mount: it.mount.into(),
        steered: it.steered,
        driven: true,
    });
    let mut truck: RubbleVehicle = get!(rubble_vehicle(kernel, chassis.into(), defs.as_ptr(), 4));
    let mut vehicle = Vehicle::new(&mut world, chassis, &wheels).unwrap();
    assert!(
        get!(rubble_ignite(kernel, null(), spark))
            && Fire::DEFAULT.ignite(&mut world, spark.into()).unwrap()
    );
    let mut input = CharacterInput::new(walk.into());
    (input.jump, input.hold) = (Fx::from_int(20), hold.into());
    for _ in 0..300 {
        call!(rubble_rigid_character_update(
            kernel,
            &mut person,
            walk,
            20 * ONE,
            hold
        ));
        own.update(&mut world, &input).unwrap();
        call!(rubble_vehicle_update(
            kernel,
            &mut truck,
            ONE / 4,
            ONE / 8,
            0
        ));
        vehicle
            .update(
                &mut world,
                &VehicleInput::new(Fx::from_ratio(1, 4), Fx::from_ratio(1, 8), Fx::ZERO),
            )
            .unwrap();
        let eaten: u64 = get!(rubble_burn(kernel, null()));
        assert_eq!(eaten, Fire::DEFAULT.burn(&mut world).unwrap().eaten);
        let _: RubbleStepReport = get!(rubble_step(kernel));
        world.step();
        let squeeze: RubbleFx = get!(rubble_rigid_character_squeeze(kernel, &person));
        assert_eq!(squeeze, own.squeeze(&world).to_bits());
        let contacts: Vec<RubbleContact> = list!(rubble_contacts(kernel, person.body));
        assert!(
            contacts
                .iter()
                .map(|it| Vec3::from(it.force))
                .eq(world.contacts(own.body).map(|it| it.force))
        );
    }
    // The fire has taken the first wheel.
    assert_eq!(
        unsafe { rubble_wheel_pose(kernel, truck.wheels[0], &mut RubblePose::default()) },
        StaleId
    );
    let pose: RubblePose = get!(rubble_wheel_pose(kernel, truck.wheels[3]));
    assert_eq!(Some(pose.into()), vehicle.wheels[3].unwrap().pose(&world));
    call!(rubble_rigid_character_throw(kernel, &mut person, walk));
    own.throw(&mut world, walk.into()).unwrap();
    call!(rubble_rigid_character_teleport(kernel, &mut person, start));
    own.teleport(&mut world, start.into()).unwrap();
    let flames: Vec<RubbleFlame> = list!(rubble_flames(kernel));
    assert!(
        flames.len() > 1
            && flames
                .iter()
                .map(|it| it.age)
                .eq(Fire::flames(&world).map(|it| it.age))
    );
    let hash: u64 = get!(rubble_state_hash(kernel));
    assert_eq!(
        (hash, person, truck),
        (world.state_hash(), own.into(), vehicle.into())
    );
    let out: u32 = get!(rubble_put_out(kernel, start, 1000 * ONE));
    assert_eq!(out as usize, flames.len());
}

#[test]
fn a_trigger_a_pin_and_a_log_tell_of_a_crate_that_is_destroyed() {
    let (kernel, _, [chassis, load]) = twins();
    let volume = RubbleVolume {
        radius: 100 * ONE,
        ..RubbleVolume::default()
    };
    let mut trigger = RubbleTrigger {
        volume,
        filter: Filter::ALL.into(),
        ..RubbleTrigger::default()
    };
    let events: Vec<RubbleTriggerEvent> = list!(rubble_trigger_update(kernel, &mut trigger));
    assert!(
        events
            .iter()
            .map(|it| (it.body, it.entered))
            .eq([chassis, load].map(|it| (it.into(), true)))
    );
    let (pin, mut body) = (
        get!(rubble_pin(kernel, load.into(), at(9, -29, 2))),
        RubbleId::default(),
    );
    let pose: RubblePose = get!(rubble_pin_locate(kernel, pin, &mut body));
    assert_eq!((body, pose.position), (load.into(), at(9, -29, 2)));
    let ray: RubbleSweepHit = get!(rubble_sweep_ray_except(
        kernel,
        at(5, 5, 8),
        at(0, 0, -1),
        20 * ONE,
        Filter::ALL.into(),
        chassis.into()
    ));
    assert_eq!(ray.distance, 8 * ONE);

    let (mut entries, mut counts) = ([RubbleDamage::default(); 2], [0; 256]);
    let mut log = RubbleDamageLog {
        entries: entries.as_mut_ptr(),
        capacity: 2,
        counts: counts.as_mut_ptr(),
        counts_length: 256,
        ..RubbleDamageLog::default()
    };
    let options = RubbleHitOptions {
        spared: chassis.into(),
        ..RubbleHitOptions::default()
    };
    let _: RubbleHitReport = get!(rubble_logged_hit(
        kernel,
        &mut log,
        &volume,
        RUBBLE_HARD,
        &options
    ));
    let told = entries.map(|it| (it.kind, it.cause, it.voxels, it.material));
    assert_eq!(
        (log.count, told),
        (
            2,
            [
                (RUBBLE_DAMAGE_DESTROYED, RUBBLE_CAUSE_HIT, 0, 0),
                (RUBBLE_DAMAGE_TAKEN, RUBBLE_CAUSE_HIT, 8, 1)
            ]
        )
    );
    let events: Vec<RubbleTriggerEvent> = list!(rubble_trigger_update(kernel, &mut trigger));
    assert_eq!(
        (events.len(), events[0].body, events[0].entered),
        (1, load.into(), false)
    );
    assert_eq!(
        unsafe { rubble_pin_locate(kernel, pin, &mut body, &mut RubblePose::default()) },
        StaleId
    );

    let report: RubbleHitReport = get!(rubble_logged_blast(
        kernel,
        &mut log,
        at(20, 9, 9),
        12 * ONE,
        ONE,
        0
    ));
    assert_eq!((report.pieces, log.count), (1, 3));
    let report: RubbleStepReport = get!(rubble_logged_step(kernel, &mut log));
    assert_eq!((report.tick, log.count), (1, 0));
    trigger.count = 33;
    assert_eq!(
        unsafe { rubble_trigger_update(kernel, &mut trigger, null_mut(), 0, &mut 0) },
        Invalid
    );
}

#[test]
fn a_material_has_a_kind_unless_the_caller_is_older_than_that() {
    let kernel = twins().0;
    let mut wood: RubbleMaterial = get!(rubble_material(kernel, 1));
    assert_eq!(
        (wood.kind, wood.tag, wood.flammable),
        (RUBBLE_MATERIAL_WOOD, 9, true)
    );
    wood.kind = RUBBLE_MATERIAL_CHARCOAL + 1;
    assert_eq!(unsafe { rubble_define_material(kernel, 3, &wood) }, Invalid);
    wood.struct_size = std::mem::offset_of!(RubbleMaterial, tag) as u32;
    call!(rubble_define_material(kernel, 3, &wood));
    let plain: RubbleMaterial = get!(rubble_material(kernel, 3));
    assert_eq!(
        (plain.kind, plain.tag, plain.flammable),
        (RUBBLE_MATERIAL_OTHER, 0, false)
    );
}
