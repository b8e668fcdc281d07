//! Vehicles: a dynamic body that rides on rays.

use rubblestep_core::{BodyId, BodyKind, Error, Fx, Pose, Quat, Vec3};
use serde::{Deserialize, Serialize};

use super::Pin;
use super::tyres::Tyres;
use crate::World;

/// How often a new vehicle bounces on its springs, in radians a second: 1.5 Hz, as a firm car does.
const RIDE: Fx = Fx::from_ratio(942, 100);

/// A wheel to mount.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct WheelDef {
    /// Where its hub is with the spring pressed flat, in the body's grid. The nearest voxel holds it.
    pub mount: Vec3,
    /// Whether it steers.
    pub steered: bool,
    /// Whether the engine turns it.
    pub driven: bool,
}

impl WheelDef {
    /// A driven wheel.
    pub const fn new(mount: Vec3, steered: bool) -> Self {
        Self {
            mount,
            steered,
            driven: true,
        }
    }
}

/// A wheel, as the last update left it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Wheel {
    /// Its mount.
    pub pin: Pin,
    /// Whether it steers.
    pub steered: bool,
    /// Whether the engine turns it.
    pub driven: bool,
    /// Whether its tyre slides: a cue for smoke and sound.
    pub skids: bool,
    /// How far its hub hangs under the mount.
    pub extension: Fx,
    /// How far it is turned to the left, in radians.
    pub steer: Fx,
    /// How far it has rolled, from −π to π.
    pub roll: Fx,
    /// The force with which the road bears it; 0 in the air.
    pub load: Fx,
}

impl Wheel {
    /// Where to draw it, with its axle along y.
    pub fn pose(&self, world: &World<'_>) -> Option<Pose> {
        let (_, mount) = self.pin.locate(world)?;
        let turn =
            Quat::from_axis_angle(Vec3::Z, self.steer) * Quat::from_axis_angle(Vec3::Y, self.roll);
        Some(Pose {
            position: mount.to_world(-Vec3::Z * self.extension),
            rotation: mount.rotation * turn,
        })
    }
}

/// What the driver does. Values beyond their ranges count as the nearest within.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct VehicleInput {
    /// From −1, full reverse, to 1.
    pub throttle: Fx,
    /// From −1, full right, to 1.
    pub steer: Fx,
    /// From 0 to 1. Any braking cuts the engine.
    pub brake: Fx,
}

impl VehicleInput {
    /// Nobody drives, and the brake is on.
    pub const PARKED: Self = Self::new(Fx::ZERO, Fx::ZERO, Fx::ONE);

    /// With these three.
    pub const fn new(throttle: Fx, steer: Fx, brake: Fx) -> Self {
        Self {
            throttle,
            steer,
            brake,
        }
    }
}

/// A body on ray-cast wheels. In its grid +x is forward and +z is up. Forces are in kilogram-voxels
/// a second squared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
#[doc(alias("car", "VehicleConstraint", "raycast vehicle"))]
pub struct Vehicle {
    /// The chassis. When it splits, the largest part drives on.
    pub body: BodyId,
    /// In the order of their definitions. A wheel is lost when its voxel is, or goes to a piece.
    pub wheels: [Option<Wheel>; Self::MAX_WHEELS],
    /// Of each wheel.
    pub radius: Fx,
    /// How far a wheel hangs under its mount when it bears nothing.
    pub travel: Fx,
    /// Each spring's force for each voxel by which it is pressed.
    pub stiffness: Fx,
    /// Each damper's force for each voxel a second.
    pub damping: Fx,
    /// A tyre's friction is this times that of the voxel under it.
    pub grip: Fx,
    /// The engine's force on each driven wheel.
    pub drive: Fx,
    /// The engine pulls up to this speed, in voxels a second.
    pub top_speed: Fx,
    /// The mean force of a wheel's brake. The wheels share the whole as they do the load.
    pub brake: Fx,
    /// The angle of a steered wheel on the centre line at full lock, up to 1.5 radians.
    pub lock: Fx,
    /// The middle of the wheels that do not steer, in the grid. It goes round the turning circle.
    pub pivot: Vec3,
    /// From there forward to the middle of those that do.
    pub wheelbase: Fx,
}

impl Vehicle {
    /// The most wheels on one vehicle.
    pub const MAX_WHEELS: usize = 8;

    /// Mounts wheels of radius 4 on a dynamic body, which is then no longer debris. Its springs,
    /// engine and brakes suit its mass: it gains 5 m/s a second up to 30, and brakes at up to 1 g,
    /// or down to half of that if it is so short and tall that it would tip.
    pub fn new(world: &mut World<'_>, body: BodyId, wheels: &[WheelDef]) -> Result<Self, Error> {
        let chassis = world.body(body).ok_or(Error::StaleId)?;
        Error::unless(chassis.kind() == BodyKind::Dynamic, "kind")?;
        Error::unless((1..=Self::MAX_WHEELS).contains(&wheels.len()), "wheels")?;
        let (pose, mass) = (chassis.pose(), chassis.mass());
        let middle = |steered: bool| {
            let mounts = wheels.iter().filter(|it| it.steered == steered);
            let count = Fx::from_int(mounts.clone().count() as i32);
            let sum = mounts.map(|it| it.mount).reduce(|sum, mount| sum + mount);
            sum.map(|sum| sum / count)
        };
        let pivot = middle(false).unwrap_or(mass.centre);
        let share = mass.mass / Fx::from_int(wheels.len() as i32);
        let driven = wheels.iter().filter(|it| it.driven).count().max(1);
        let front = wheels
            .iter()
            .fold(pivot.x, |front, it| front.max(it.mount.x));
        let (radius, travel) = (Fx::from_int(4), Fx::from_int(3));
        let height = (mass.centre.z - pivot.z + radius + travel).max(Fx::ONE);
        // Braking harder than this share of its weight would tip it over its front wheels.
        let tipping = ((front - mass.centre.x) / height).clamp(Fx::HALF, Fx::ONE);
        let mut vehicle = Self {
            body,
            wheels: [None; Self::MAX_WHEELS],
            radius,
            travel,
            stiffness: share * RIDE * RIDE,
            // Half of critical damping.
            damping: share * RIDE,
            grip: Fx::from_ratio(3, 2),
            drive: mass.mass * Fx::from_ratio(50, driven as i32),
            top_speed: Fx::from_int(300),
            brake: share * Fx::from_int(100) * tipping,
            lock: Fx::from_ratio(3, 5),
            pivot,
            wheelbase: middle(false).and(middle(true)).map_or(front, |it| it.x) - pivot.x,
        };
        let mounted = wheels
            .iter()
            .zip(&mut vehicle.wheels)
            .try_for_each(|(def, wheel)| {
                *wheel = Some(Wheel {
                    pin: Pin::new(world, body, pose.to_world(def.mount))?,
                    steered: def.steered,
                    driven: def.driven,
                    extension: vehicle.travel,
                    ..Wheel::default()
                });
                Ok(())
            });
        if let Err(error) = mounted.and_then(|()| world.edit().set_debris(body, false)) {
            vehicle.remove_wheels(world)?;
            return Err(error);
        }
        Ok(vehicle)
    }

    /// Frees the wheels' joints, and leaves the body to lie where it falls.
    pub fn remove_wheels(&mut self, world: &mut World<'_>) -> Result<(), Error> {
        let mut wheels = self.wheels.iter_mut().filter_map(Option::take);
        wheels.try_for_each(|wheel| wheel.pin.remove(world))
    }

    /// Gives the body its wheels' forces for one tick. Call it before every [`step`](World::step),
    /// also while it is parked. With no body or wheels left, it does nothing.
    pub fn update(&mut self, world: &mut World<'_>, input: &VehicleInput) -> Result<(), Error> {
        self.check()?;
        for wheel in &mut self.wheels {
            let is_loose = |it: &mut Wheel| {
                it.pin
                    .locate(world)
                    .is_none_or(|(body, _)| body != self.body)
            };
            if let Some(lost) = wheel.take_if(is_loose) {
                lost.pin.remove(world)?;
            }
        }
        if world
            .body(self.body)
            .is_some_and(|it| it.kind() == BodyKind::Dynamic)
        {
            let input = VehicleInput {
                throttle: input.throttle.clamp(-Fx::ONE, Fx::ONE),
                steer: input.steer.clamp(-Fx::ONE, Fx::ONE),
                brake: input.brake.clamp(Fx::ZERO, Fx::ONE),
            };
            let mut tyres = Tyres::touching(world, self, &input);
            tyres.solve();
            tyres.apply(
                world,
                self,
                input.throttle != Fx::ZERO && input.brake == Fx::ZERO,
            );
        }
        Ok(())
    }

    fn check(&self) -> Result<(), Error> {
        let within = |value: Fx, most: Fx| (Fx::ZERO..=most).contains(&value);
        let longest = Fx::from_int(256);
        Error::unless(
            within(self.radius, longest) && self.radius > Fx::ZERO,
            "radius",
        )?;
        Error::unless(within(self.travel, longest), "travel")?;
        Error::unless(within(self.lock, Fx::from_ratio(3, 2)), "lock")?;
        let amounts = [
            self.stiffness,
            self.damping,
            self.grip,
            self.drive,
            self.top_speed,
            self.brake,
        ];
        Error::unless(amounts.iter().all(|&it| it >= Fx::ZERO), "vehicle")
    }

    /// Ackermann steering: the angle at which a wheel at `mount` rolls round the same point as the rest.
    pub(super) fn steer_at(&self, mount: Vec3, steer: Fx) -> Fx {
        let ((sin, cos), arm) = ((steer * self.lock).sin_cos(), mount - self.pivot);
        let side = if self.wheelbase < Fx::ZERO {
            -Fx::ONE
        } else {
            Fx::ONE
        };
        (arm.x * sin).atan2(self.wheelbase * side * cos - arm.y * sin)
    }
}
