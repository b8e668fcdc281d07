//! Bodies on ray-cast wheels.

use rubblestep::gameplay::{Vehicle, VehicleInput, Wheel, WheelDef};
use rubblestep::{Error, Fx, Vec3};

use crate::kernel::{read_world, simulate};
use crate::pointer::{give, items};
use crate::sized::{Growable, give_sized, input_sized};
use crate::{RubbleFx, RubbleId, RubbleKernel, RubblePin, RubblePose, RubbleStatus, RubbleVec3};

/// The most wheels on one vehicle.
pub const RUBBLE_MAX_WHEELS: usize = 8;

/// A wheel to mount.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct RubbleWheelDef {
    /// Where its hub is with the spring pressed flat, in the body's grid.
    pub mount: RubbleVec3,
    /// Whether it steers.
    pub steered: bool,
    /// Whether the engine turns it.
    pub driven: bool,
}

/// A wheel, as the last update left it; all zeros if there is none, or it is lost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct RubbleWheel {
    /// Its mount.
    pub pin: RubblePin,
    /// How far its hub hangs under the mount.
    pub extension: RubbleFx,
    /// How far it is turned to the left, in radians.
    pub steer: RubbleFx,
    /// How far it has rolled.
    pub roll: RubbleFx,
    /// The force with which the road bears it.
    pub load: RubbleFx,
    /// Whether it steers.
    pub steered: bool,
    /// Whether the engine turns it.
    pub driven: bool,
    /// Whether its tyre slides.
    pub skids: bool,
}

impl From<Wheel> for RubbleWheel {
    fn from(own: Wheel) -> Self {
        Self {
            pin: own.pin.into(),
            extension: own.extension.to_bits(),
            steer: own.steer.to_bits(),
            roll: own.roll.to_bits(),
            load: own.load.to_bits(),
            steered: own.steered,
            driven: own.driven,
            skids: own.skids,
        }
    }
}

impl RubbleWheel {
    fn mounted(self) -> Option<Wheel> {
        let mut own = Wheel::default();
        (own.pin, own.steered, own.driven, own.skids) =
            (self.pin.into(), self.steered, self.driven, self.skids);
        [own.extension, own.steer, own.roll, own.load] =
            [self.extension, self.steer, self.roll, self.load].map(Fx::from_bits);
        (self.pin.joint != RubbleId::default()).then_some(own)
    }
}

/// A body on wheels. In its grid +x is forward and +z is up. Keep it in your own state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct RubbleVehicle {
    /// The size of this struct.
    pub struct_size: u32,
    /// In the order of their definitions.
    pub wheels: [RubbleWheel; RUBBLE_MAX_WHEELS],
    /// Of each wheel.
    pub radius: RubbleFx,
    /// How far a wheel hangs under its mount when it bears nothing.
    pub travel: RubbleFx,
    /// Each spring's force for each voxel by which it is pressed.
    pub stiffness: RubbleFx,
    /// Each damper's force for each voxel a second.
    pub damping: RubbleFx,
    /// A tyre's friction is this times that of the voxel under it.
    pub grip: RubbleFx,
    /// The engine's force on each driven wheel.
    pub drive: RubbleFx,
    /// The engine pulls up to this speed.
    pub top_speed: RubbleFx,
    /// The mean force of a wheel's brake. The wheels share the whole as they do the load.
    pub brake: RubbleFx,
    /// The angle of a steered wheel on the centre line at full lock.
    pub lock: RubbleFx,
    /// From `pivot` forward to the middle of the wheels that steer.
    pub wheelbase: RubbleFx,
    /// The middle of those that do not, in the grid.
    pub pivot: RubbleVec3,
    /// The chassis.
    pub body: RubbleId,
}

impl From<Vehicle> for RubbleVehicle {
    fn from(own: Vehicle) -> Self {
        Self {
            struct_size: Self::SIZE,
            wheels: own.wheels.map(|it| it.unwrap_or_default().into()),
            radius: own.radius.to_bits(),
            travel: own.travel.to_bits(),
            stiffness: own.stiffness.to_bits(),
            damping: own.damping.to_bits(),
            grip: own.grip.to_bits(),
            drive: own.drive.to_bits(),
            top_speed: own.top_speed.to_bits(),
            brake: own.brake.to_bits(),
            lock: own.lock.to_bits(),
            wheelbase: own.wheelbase.to_bits(),
            pivot: own.pivot.into(),
            body: own.body.into(),
        }
    }
}

impl From<RubbleVehicle> for Vehicle {
    fn from(given: RubbleVehicle) -> Self {
        let mut own = Self::default();
        (own.body, own.pivot, own.wheels) = (
            given.body.into(),
            given.pivot.into(),
            given.wheels.map(RubbleWheel::mounted),
        );
        [own.radius, own.travel, own.stiffness, own.damping, own.grip] = [
            given.radius,
            given.travel,
            given.stiffness,
            given.damping,
            given.grip,
        ]
        .map(Fx::from_bits);
        [own.drive, own.top_speed, own.brake, own.lock, own.wheelbase] = [
            given.drive,
            given.top_speed,
            given.brake,
            given.lock,
            given.wheelbase,
        ]
        .map(Fx::from_bits);
        own
    }
}

/// Mounts wheels on a dynamic body, with springs, an engine and brakes that suit its mass.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_vehicle(
    kernel: *mut RubbleKernel,
    body: RubbleId,
    wheels: *const RubbleWheelDef,
    count: usize,
    vehicle: *mut RubbleVehicle,
) -> RubbleStatus {
    simulate(kernel, |world| {
        let mut all = [WheelDef::new(Vec3::ZERO, false); RUBBLE_MAX_WHEELS];
        let defs = all.get_mut(..count).ok_or(Error::Invalid("wheels"))?;
        for (def, given) in defs.iter_mut().zip(items(wheels, count)?) {
            (def.mount, def.steered, def.driven) =
                (given.mount.into(), given.steered, given.driven);
        }
        give_sized(vehicle, || {
            Ok(Vehicle::new(world, body.into(), defs)?.into())
        })
    })
}

/// Call it before every `rubble_step`, also while the vehicle is parked. `throttle` and `steer` go
/// from -1 to 1, which is to the left, and `brake` from 0 to 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_vehicle_update(
    kernel: *mut RubbleKernel,
    vehicle: *mut RubbleVehicle,
    throttle: RubbleFx,
    steer: RubbleFx,
    brake: RubbleFx,
) -> RubbleStatus {
    let [throttle, steer, brake] = [throttle, steer, brake].map(Fx::from_bits);
    simulate(kernel, |world| {
        let mut own = Vehicle::from(input_sized(vehicle)?);
        own.update(world, &VehicleInput::new(throttle, steer, brake))?;
        give_sized(vehicle, || Ok(own.into()))
    })
}

/// Where to draw a wheel, with its axle along y. The id of one that is lost is stale.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_wheel_pose(
    kernel: *const RubbleKernel,
    wheel: RubbleWheel,
    pose: *mut RubblePose,
) -> RubbleStatus {
    read_world(kernel, |world| {
        give(pose, || {
            Ok(wheel
                .mounted()
                .and_then(|it| it.pose(world))
                .ok_or(Error::StaleId)?
                .into())
        })
    })
}
