//! Characters, vehicles, triggers and fire. Keep each in your own state.

use crate::joints::Pin;
use crate::words::{imports, records};
use crate::{Id, Result, Vec3, Volume};

records! {
    /// An upright dynamic box that walks.
    #[non_exhaustive]
    pub struct Character {
        /// Its body.
        pub body: Id,
        /// The middle of its soles, at the last update.
        pub position: Vec3,
        /// What it stood on then, or none for the ground.
        pub ground_body: Id,
        /// Where.
        pub ground_point: Vec3,
        /// Out of that, or zeros in the air.
        pub ground_normal: Vec3,
        /// How far its ground turns it to the left in one tick.
        pub turn: f64,
        /// Set it to a dynamic body to pick that up, and to none to let go.
        pub carried: Id,
        /// The highest step that it takes.
        pub step_height: f64,
        /// The z of the normal of the steepest slope that it stands on.
        pub min_ground_normal: f64,
        /// The most force with which its feet push it.
        pub traction: f64,
        /// The most force with which its arms lift.
        pub strength: f64,
        /// The squeeze that crushes it.
        pub crush_force: f64,
    }

    /// A wheel to mount.
    pub struct WheelDef {
        /// Where its hub is with the spring pressed flat, in the body's grid.
        pub mount: Vec3,
        /// Whether it steers.
        pub steered: bool,
        /// Whether the engine turns it.
        pub driven: bool,
    }

    /// A wheel, as the last update left it. The pin of one that is missing or lost has no joint.
    #[non_exhaustive]
    pub struct Wheel {
        /// Its mount.
        pub pin: Pin,
        /// Whether it steers.
        pub steered: bool,
        /// Whether the engine turns it.
        pub driven: bool,
        /// Whether its tyre slides.
        pub skids: bool,
        /// How far its hub hangs under the mount.
        pub extension: f64,
        /// How far it is turned to the left.
        pub steer: f64,
        /// How far it has rolled.
        pub roll: f64,
        /// The force with which the road bears it.
        pub load: f64,
    }

    /// A body on wheels. In its grid +x is forward and +z is up.
    #[non_exhaustive]
    pub struct Vehicle {
        /// The chassis.
        pub body: Id,
        /// In the order of their definitions.
        pub wheels: [Wheel; 8],
        /// Of each wheel.
        pub radius: f64,
        /// How far a wheel hangs under its mount when it bears nothing.
        pub travel: f64,
        /// Each spring's force for each voxel by which it is pressed.
        pub stiffness: f64,
        /// Each damper's force for each voxel a second.
        pub damping: f64,
        /// A tyre's friction is this times that of the voxel under it.
        pub grip: f64,
        /// The engine's force on each driven wheel.
        pub drive: f64,
        /// The engine pulls up to this speed.
        pub top_speed: f64,
        /// The mean force of a wheel's brake. The wheels share the whole as they do the load.
        pub brake: f64,
        /// The angle of a steered wheel at full lock.
        pub lock: f64,
        pivot: Vec3,
        wheelbase: f64,
    }

    /// A voxel that burns.
    #[non_exhaustive]
    pub struct Flame {
        /// Its middle, in the world.
        pub point: Vec3,
        /// The body that has it.
        pub body: Id,
        /// Ticks since it caught.
        pub age: u32,
    }
}

imports! {
    /// Stands a character at `position`. A person is 6×6×18 voxels of a material that is
    /// unbreakable, has no friction and has a density of 123.
    pub fn character(position: Vec3, size: [u16; 3], material: u16) -> Character = rubble_rigid_character_spawn;
    /// Mounts wheels on a dynamic body, with springs, an engine and brakes that suit its mass.
    pub fn vehicle(body: Id, wheels: &[WheelDef]) -> Vehicle = rubble_vehicle;
    /// Lights the flammable voxel nearest to `point`, within 4 voxels, and tells whether one caught.
    pub fn ignite(point: Vec3) -> bool = rubble_ignite;
    /// Puts out the flames within `radius` of `centre`, and gives their number.
    pub fn put_out(centre: Vec3, radius: f64) -> u32 = rubble_put_out;
    /// Every flame, oldest first.
    pub fn flames() -> Vec<Flame> = rubble_flames;

    fn walked(own: &Character, walk: Vec3, jump: f64, hold: Vec3) -> Character = rubble_rigid_character_update;
    fn teleported(own: &Character, position: Vec3) -> Character = rubble_rigid_character_teleport;
    fn having_thrown(own: &Character, velocity: Vec3) -> Character = rubble_rigid_character_throw;
    fn squeeze(own: &Character) -> f64 = rubble_rigid_character_squeeze;
    fn driven(own: &Vehicle, throttle: f64, steer: f64, brake: f64) -> Vehicle = rubble_vehicle_update;
    fn watched(volume: Volume, inside: &[Id]) -> (Vec<Id>, Vec<(Id, bool)>) = rubble_trigger_update;
}

impl Character {
    /// Call it in every `tick`. It walks at the level velocity `walk`, jumps at the speed `jump` if
    /// it stands, and holds what it carries at `hold` from its middle.
    pub fn update(&mut self, walk: Vec3, jump: f64, hold: Vec3) -> Result {
        walked(self, walk, jump, hold).map(|now| *self = now)
    }

    /// Puts it at rest at `position`, whatever lies between.
    pub fn teleport(&mut self, position: Vec3) -> Result {
        teleported(self, position).map(|now| *self = now)
    }

    /// Lets go of what it carries, and adds `velocity` to that as far as its strength goes.
    pub fn throw(&mut self, velocity: Vec3) -> Result {
        having_thrown(self, velocity).map(|now| *self = now)
    }

    /// In `stepped`: the force with which it was pressed from opposite sides.
    pub fn squeeze(&self) -> Result<f64> {
        squeeze(self)
    }
}

impl Vehicle {
    /// Call it in every `tick`. `throttle` and `steer` go from -1 to 1, and `brake` from 0 to 1.
    pub fn update(&mut self, throttle: f64, steer: f64, brake: f64) -> Result {
        driven(self, throttle, steer, brake).map(|now| *self = now)
    }
}

/// Keeps track of up to 32 kinematic and dynamic bodies in a volume.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Trigger {
    /// In the order in which they came.
    pub inside: Vec<Id>,
}

impl Trigger {
    /// Gives each body that has left `volume` with `false`, and then each that has entered with `true`.
    pub fn update(&mut self, volume: Volume) -> Result<Vec<(Id, bool)>> {
        let events;
        (self.inside, events) = watched(volume, &self.inside)?;
        Ok(events)
    }
}
