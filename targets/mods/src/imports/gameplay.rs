//! Imports for characters, vehicles, triggers and fire. A mod keeps each in its own memory, hands
//! it in with every call, and is given it back.

use alloc::vec::Vec;

use rubblestep::gameplay::{
    CharacterInput, Fire, RigidCharacter, Trigger, TriggerEvent, Vehicle, VehicleInput, Wheel,
    WheelDef,
};
use rubblestep::{BodyId, Error, Ground, JointId, Vec3, Volume, World};

use super::queries::ensure_stepped;
use super::{Call, Import, Outcome, import};
use crate::side::Access::{Change, Read};
use crate::words::{Get, Put, Reader, record};

const TRIGGER_BODIES: usize = 32;

pub const IMPORTS: &[Import] = &[
    import(
        "rubble_rigid_character_spawn",
        Change,
        10_000,
        spawn_character,
    ),
    import(
        "rubble_rigid_character_update",
        Change,
        10_000,
        |call, given| {
            with_character(call, given, |own, world, given| {
                let mut input = CharacterInput::new(given.get()?);
                (input.jump, input.hold) = given.get()?;
                own.update(world, &input)
            })
        },
    ),
    import(
        "rubble_rigid_character_teleport",
        Change,
        2000,
        |call, given| {
            with_character(call, given, |own, world, given| {
                own.teleport(world, given.get()?)
            })
        },
    ),
    import(
        "rubble_rigid_character_throw",
        Change,
        2000,
        |call, given| {
            with_character(call, given, |own, world, given| {
                own.throw(world, given.get()?)
            })
        },
    ),
    import(
        "rubble_rigid_character_squeeze",
        Read,
        5000,
        |call, given| {
            ensure_stepped(call)?;
            let squeeze = given.get::<RigidCharacter>()?.squeeze(call.world());
            call.give(squeeze)
        },
    ),
    import("rubble_vehicle", Change, 40_000, |call, given| {
        let (body, wheels): (_, Vec<WheelDef>) = given.get()?;
        let vehicle = Vehicle::new(call.world(), body, &wheels)?;
        call.give(vehicle)
    }),
    import("rubble_vehicle_update", Change, 20_000, |call, given| {
        let (mut vehicle, throttle, steer, brake): (Vehicle, _, _, _) = given.get()?;
        vehicle.update(call.world(), &VehicleInput::new(throttle, steer, brake))?;
        call.give(vehicle)
    }),
    import("rubble_trigger_update", Read, 1000, update_trigger),
    import("rubble_ignite", Change, 10_000, |call, given| {
        let caught = Fire::DEFAULT.ignite(call.world(), given.get()?)?;
        call.give(caught)
    }),
    import("rubble_put_out", Change, 10_000, |call, given| {
        let count = Fire::put_out(call.world(), given.get()?, given.get()?)?;
        call.give(count)
    }),
    import("rubble_flames", Read, 5000, |call, _| {
        let all = Vec::from_iter(Fire::flames(call.world()).map(|it| (it.point, it.body, it.age)));
        call.give(all)
    }),
];

record! {
    Ground { body, point, normal }
    RigidCharacter {
        body, position, ground, turn, carried, step_height, min_ground_normal, traction, strength, crush_force
    }
    Wheel { pin, steered, driven, skids, extension, steer, roll, load }
    Vehicle { body, wheels, radius, travel, stiffness, damping, grip, drive, top_speed, brake, lock, pivot, wheelbase }
}

/// Implements both traits for an option that travels as zeros when it is none.
macro_rules! optional {
    ($($own:ty: $is_some:expr;)*) => {$(
        impl Put for Option<$own> {
            fn put(&self, to: &mut Vec<u8>) {
                self.unwrap_or_default().put(to);
            }
        }

        impl Get<'_> for Option<$own> {
            fn get(from: &mut Reader<'_>) -> Result<Self, Error> {
                Ok(Some(from.get()?).filter($is_some))
            }
        }
    )*};
}

optional! {
    Ground: |it: &Ground| it.normal != Vec3::ZERO;
    Wheel: |it: &Wheel| it.pin.joint != JointId::default();
}

impl Get<'_> for WheelDef {
    fn get(from: &mut Reader<'_>) -> Result<Self, Error> {
        let mut def = Self::new(from.get()?, from.get()?);
        def.driven = from.get()?;
        Ok(def)
    }
}

fn spawn_character(call: &mut Call<'_, '_>, given: &mut Reader<'_>) -> Outcome {
    let (position, size, material): (_, [u16; 3], _) = given.get()?;
    call.charge(size.iter().map(|&side| u64::from(side)).product())?;
    let character = RigidCharacter::spawn(call.world(), position, size, material)?;
    call.give(character)
}

fn with_character(
    call: &mut Call<'_, '_>,
    given: &mut Reader<'_>,
    work: fn(&mut RigidCharacter, &mut World<'_>, &mut Reader<'_>) -> Result<(), Error>,
) -> Outcome {
    let mut character: RigidCharacter = given.get()?;
    // It sweeps its own box, and a mod may name a body of any size.
    let bounds = call
        .world()
        .body(character.body)
        .ok_or(Error::StaleId)?
        .bounds();
    call.charge(bounds.max.iter().map(|&side| u64::from(side)).product())?;
    work(&mut character, call.world(), given)?;
    call.give(character)
}

fn update_trigger(call: &mut Call<'_, '_>, given: &mut Reader<'_>) -> Outcome {
    let (volume, inside): (Volume, Vec<BodyId>) = given.get()?;
    call.charge_for_bricks(&volume, 20)?;
    let (mut trigger, mut events) = (
        Trigger::<TRIGGER_BODIES>::holding(volume, inside),
        Vec::new(),
    );
    trigger.update(call.world(), |event| {
        if let TriggerEvent::Entered(body) | TriggerEvent::Left(body) = event {
            events.push((body, event == TriggerEvent::Entered(body)));
        }
    })?;
    call.give((trigger.inside().to_vec(), events))
}
