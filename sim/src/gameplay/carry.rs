//! A character's arms. Whatever they do to a body, they do the opposite to the character.

use rubblestep_core::{Error, Fx, Vec3};

use super::RigidCharacter;
use super::mover::{Mover, capped, tick_of};
use crate::World;
use crate::query::flat;

/// The share of its distance from the hands that a load makes up in a second.
const PULL: Fx = Fx::from_int(8);
/// A load is let go when it is this many voxels farther away than the hands.
const SLIP: Fx = Fx::from_int(24);
/// How long the arms push in a throw, in seconds.
const THROW: Fx = Fx::from_ratio(1, 4);

/// Draws the load's centre to `hands`, which is from the character's own.
pub(super) fn hold(
    world: &mut World<'_>,
    character: &mut RigidCharacter,
    own: &mut Mover,
    hands: Vec3,
) {
    let Some(body) = character.carried else {
        return;
    };
    let (mut load, tick) = (Mover::falling(world, body), tick_of(world));
    let arm = load.centre - own.centre;
    // Standing on its load, it would lift itself.
    let is_underfoot = character.ground.is_some_and(|it| it.body == Some(body));
    if load.mass() == Fx::ZERO
        || body == character.body
        || is_underfoot
        || arm.length() > hands.length() + SLIP
    {
        character.carried = None;
        return;
    }
    let moving = Mover::of(world, Some(character.body)).velocity;
    let lag = moving + (way_round(arm, hands) - arm) * PULL.min(Fx::HALF / tick) - load.velocity;
    let most = character.strength * tick;
    let impulse = capped(lag, most / load.mass()) * load.mass();
    load.push(impulse, load.centre);
    load.steady(world, most);
    own.push(-impulse, own.centre);
    let wakes = load.stirs(world, Fx::ZERO);
    load.apply(world, wakes);
}

/// Where a load at `arm` makes for. The straight way to hands behind the character lies through it.
fn way_round(arm: Vec3, hands: Vec3) -> Vec3 {
    let level = flat(hands);
    let Some(out) = flat(arm).normalize().filter(|it| it.dot(level) < Fx::ZERO) else {
        return hands;
    };
    let left = Vec3::Z.cross(out);
    let aside = if left.dot(level) < Fx::ZERO {
        -left
    } else {
        left
    };
    (out + aside) * level.length() + Vec3::Z * hands.z
}

pub(super) fn throw(
    world: &mut World<'_>,
    character: &mut RigidCharacter,
    velocity: Vec3,
) -> Result<(), Error> {
    let load = character.carried.take();
    let mass = Mover::of(world, load).mass();
    let Some(body) = load.filter(|_| mass > Fx::ZERO) else {
        return Ok(());
    };
    let impulse = capped(velocity, character.strength.max(Fx::ZERO) * THROW / mass) * mass;
    world.apply_impulse(character.body, -impulse, None)?;
    world.apply_impulse(body, impulse, None)
}
