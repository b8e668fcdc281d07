//! Imports for joints and pins.

use rubblestep::gameplay::Pin;
use rubblestep::{Error, Fx, JointDef, Motor, Spring, Vec3};

use super::{Call, Import, Outcome, import};
use crate::side::Access::{Change, Read};
use crate::words::{Reader, record};

pub const IMPORTS: &[Import] = &[
    import("rubble_world_add_joint", Change, 10_000, add_joint),
    import("rubble_remove_joint", Change, 1000, |call, given| {
        Ok(call.world().edit().remove_joint(given.get()?)?)
    }),
    import("rubble_set_motor", Change, 500, |call, given| {
        let (joint, speed, strength) = given.get()?;
        Ok(call
            .world()
            .set_motor(joint, Some(Motor { speed, strength }))?)
    }),
    import("rubble_set_joint_limits", Change, 500, |call, given| {
        Ok(call
            .world()
            .set_joint_limits(given.get()?, Some(given.get()?))?)
    }),
    import("rubble_joint_state", Read, 1000, |call, given| {
        let state = call
            .world()
            .joint_state(given.get()?)
            .ok_or(Error::StaleId)?;
        call.give((state.points, state.position, state.force, state.torque))
    }),
    import("rubble_pin", Change, 5000, |call, given| {
        let pin = Pin::new(call.world(), given.get()?, given.get()?)?;
        call.give(pin)
    }),
    import("rubble_pin_locate", Read, 300, |call, given| {
        let place = given
            .get::<Pin>()?
            .locate(call.world())
            .ok_or(Error::StaleId)?;
        call.give(place)
    }),
];

record! { Pin { joint, offset } }

/// Zeros leave out the limits, the motor, the spring and the breaking.
fn add_joint(call: &mut Call<'_, '_>, given: &mut Reader<'_>) -> Outcome {
    let (kind, first, second, points, axis) = given.get()?;
    let (limits, [speed, strength], [rest, frequency, damping], breaking): (
        [Fx; 2],
        _,
        _,
        [Fx; 2],
    ) = given.get()?;
    let mut def = JointDef::weld(first, second, Vec3::ZERO).driven(Motor { speed, strength });
    (def.kind, def.points) = (kind, points);
    def.axis = if axis == Vec3::ZERO { Vec3::Z } else { axis };
    def.limits = (limits != [Fx::ZERO; 2]).then_some(limits);
    def.spring = Some(Spring {
        rest,
        frequency,
        damping,
    });
    [def.break_force, def.break_torque] = breaking.map(|most| (most != Fx::ZERO).then_some(most));
    def.collide = given.get()?;
    let joint = call.world().add_joint(&def)?;
    call.give(joint)
}
