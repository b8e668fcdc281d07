//! Joints, and points that follow a voxel.

use crate::words::{choices, imports, records};
use crate::{Id, Pose, Vec3};

choices! {
    /// What a joint leaves free. That is also its position.
    pub enum JointKind {
        /// Nothing.
        #[default]
        Weld,
        /// Any turn about a point.
        Ball,
        /// Turning about the axis.
        Hinge,
        /// Moving along the axis.
        Slider,
        /// All but the distance between the points: a spring, or with limits a rope.
        Distance,
    }
}

records! {
    /// A joint to make, with the bodies where they are now. Zeros leave a feature out.
    #[non_exhaustive]
    pub struct JointDef {
        /// What it leaves free.
        pub kind: JointKind,
        /// What it joins. The second may be none, for the world.
        pub bodies: [Id; 2],
        /// Where it holds each, in the world.
        pub points: [Vec3; 2],
        /// In the world; z by default.
        pub axis: Vec3,
        /// The least and greatest position.
        pub limits: [f64; 2],
        /// The motor's speed, and the most force or torque that it uses.
        pub motor: [f64; 2],
        /// The spring's position at rest, frequency and damping ratio.
        pub spring: [f64; 3],
        /// The force and the torque above which it breaks.
        pub breaking: [f64; 2],
        /// Whether the two bodies still collide.
        pub collide: bool,
    }

    /// How a joint stands.
    #[non_exhaustive]
    pub struct JointState {
        /// Where it holds each body, in the world.
        pub points: [Vec3; 2],
        /// Its angle, travel or length.
        pub position: f64,
        /// The force that it last bore.
        pub force: f64,
        /// The torque that it last bore.
        pub torque: f64,
    }

    /// A point that stays with one voxel, whichever piece that goes to.
    #[derive(Copy)]
    pub struct Pin {
        /// The joint that follows the voxel. [`remove_joint`] frees it.
        pub joint: Id,
        offset: Vec3,
    }
}

impl JointDef {
    /// One that holds both bodies at `point`.
    pub fn new(kind: JointKind, bodies: [Id; 2], point: Vec3) -> Self {
        Self {
            kind,
            bodies,
            points: [point; 2],
            ..Self::default()
        }
    }
}

imports! {
    /// Makes a joint.
    pub fn add_joint(def: &JointDef) -> Id = rubble_world_add_joint;
    /// Removes one.
    pub fn remove_joint(joint: Id) -> () = rubble_remove_joint;
    /// Gives a joint another motor; with a strength of 0, none.
    pub fn set_motor(joint: Id, speed: f64, strength: f64) -> () = rubble_set_motor;
    /// Gives a joint other limits. This is how to pay out a rope, or to wind it in.
    pub fn set_joint_limits(joint: Id, low: f64, high: f64) -> () = rubble_set_joint_limits;
    /// How a joint stands.
    pub fn joint_state(joint: Id) -> JointState = rubble_joint_state;
    /// Fastens a point of the world to the nearest voxel of `body`.
    pub fn pin(body: Id, point: Vec3) -> Pin = rubble_pin;
    /// The body that has a pin's voxel now, and where the pin is.
    pub fn pin_locate(pin: Pin) -> (Id, Pose) = rubble_pin_locate;
}
