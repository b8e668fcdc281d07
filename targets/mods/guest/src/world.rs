//! Reading, making, breaking and moving bodies.

use crate::words::{choices, imports, records};
use crate::{Id, Pose, Vec3, Volume};

choices! {
    /// What moves a body.
    pub enum Kind {
        /// Nothing: it is part of the scene. What a hit parts from its anchors comes loose.
        Static,
        /// The mod alone.
        Kinematic,
        /// Physics.
        #[default]
        Dynamic,
        /// It is a pattern to spawn copies of.
        Prefab,
    }

    /// What it takes to cut a voxel.
    pub enum Hardness {
        /// Glass, wood, plaster.
        #[default]
        Soft,
        /// Brick, concrete.
        Medium,
        /// Hard metal and masonry.
        Hard,
        /// No cut removes it.
        Unbreakable,
    }

    /// What happened between two bodies.
    pub enum ContactKind {
        /// They came to touch.
        #[default]
        Began,
        /// They were touching already, and struck each other.
        Struck,
        /// They parted.
        Ended,
    }
}

records! {
    /// What voxels are made of.
    #[non_exhaustive]
    pub struct Material {
        /// `0xRRGGBBAA`.
        pub colour: u32,
        /// What cuts it.
        pub hardness: Hardness,
        /// Kilograms a cubic metre.
        pub density: u16,
        /// From 0 to 15.
        pub friction: f64,
        /// From 0 to 1.
        pub restitution: f64,
        /// Whether fire spreads over it.
        pub flammable: bool,
    }

    /// What a new body starts as.
    #[non_exhaustive]
    pub struct BodyDef {
        /// What moves it.
        pub kind: Kind,
        /// Where the corner of its grid lies.
        pub pose: Pose,
        /// Anything that you like. Pieces inherit it.
        pub tag: u64,
    }

    /// A body.
    #[non_exhaustive]
    pub struct Body {
        /// Where its grid lies.
        pub pose: Pose,
        /// What moves it.
        pub kind: Kind,
        /// The tag that it was given or inherited.
        pub tag: u64,
        /// How many voxels it has.
        pub voxels: u64,
        /// Kilograms.
        pub mass: f64,
        /// Its lowest voxel, and one more than its highest.
        pub bounds: [[u16; 3]; 2],
    }

    /// How a body moves.
    #[non_exhaustive]
    pub struct Motion {
        /// Its centre of mass, in the world.
        pub centre: Vec3,
        /// Voxels a second.
        pub velocity: Vec3,
        /// Radians a second.
        pub spin: Vec3,
        /// Whether it is left out of ticks until something disturbs it.
        pub asleep: bool,
    }

    /// Counts over the whole world.
    #[non_exhaustive]
    pub struct Totals {
        /// Bodies of every kind.
        pub bodies: u32,
        /// Joints, pins and flames.
        pub joints: u32,
        /// Voxels cut out so far.
        pub removed: u64,
        /// Voxels that have crumbled.
        pub dust: u64,
    }

    /// What a hit or a blast broke.
    #[non_exhaustive]
    pub struct HitReport {
        /// Voxels cut out.
        pub removed: u64,
        /// Voxels that crumbled.
        pub dust: u64,
        /// Bodies that lost voxels.
        pub bodies: u32,
        /// New bodies.
        pub pieces: u32,
    }

    /// Where a ray or a moving box is first stopped.
    #[non_exhaustive]
    pub struct SweepHit {
        /// Where they touch.
        pub point: Vec3,
        /// Out of what it met.
        pub normal: Vec3,
        /// How far it got.
        pub distance: f64,
        /// What it met, or none for the ground.
        pub body: Id,
        /// Which voxel of that.
        pub voxel: [u16; 3],
    }

    /// A place where something presses on a body.
    #[non_exhaustive]
    pub struct Contact {
        /// Where.
        pub point: Vec3,
        /// How hard. A force of 1 is 0.1 N.
        pub force: Vec3,
        /// What presses, or none for the ground.
        pub other: Id,
    }

    /// A contact during the step.
    #[non_exhaustive]
    pub struct ContactEvent {
        /// What happened.
        pub kind: ContactKind,
        /// Between which. The second is none for the ground.
        pub bodies: [Id; 2],
        /// Where they pushed hardest.
        pub point: Vec3,
        /// The way in which the first was pushed there.
        pub normal: Vec3,
        /// How fast they came together.
        pub speed: f64,
        /// Over the whole tick.
        pub impulse: f64,
    }
}

impl Material {
    /// With a friction of 0.6.
    pub fn new(colour: u32, hardness: Hardness, density: u16) -> Self {
        Self {
            colour,
            hardness,
            density,
            friction: 0.6,
            ..Self::default()
        }
    }
}

impl BodyDef {
    /// With the corner of its grid at `position`.
    pub fn new(kind: Kind, position: Vec3) -> Self {
        Self {
            kind,
            pose: Pose::at(position),
            tag: 0,
        }
    }
}

imports! {
    /// A number below `bound`, from the world's seeded generator.
    pub fn random(bound: u32) -> u32 = rubble_random;
    /// Counts over the whole world.
    pub fn totals() -> Totals = rubble_totals;
    /// Every body, oldest first.
    pub fn bodies() -> Vec<Id> = rubble_bodies;
    /// Describes a body.
    pub fn body(body: Id) -> Body = rubble_body;
    /// How a body moves.
    pub fn motion(body: Id) -> Motion = rubble_motion;
    /// The number of a voxel's material, or 0 if it is empty.
    pub fn material_at(body: Id, voxel: [u16; 3]) -> u16 = rubble_material_at;
    /// What a ray first meets within `range`, passing through the body `spared`.
    pub fn sweep_ray(origin: Vec3, direction: Vec3, range: f64, spared: Id) -> Option<SweepHit> = rubble_sweep_ray;
    /// The same for a box with those half sides that moves by `motion`.
    pub fn sweep_box(centre: Pose, half: Vec3, motion: Vec3, spared: Id) -> Option<SweepHit> = rubble_sweep_box;
    /// The bodies that overlap a volume.
    pub fn overlap(volume: Volume) -> Vec<Id> = rubble_overlap;
    /// What presses on a dynamic body.
    pub fn contacts(body: Id) -> Vec<Contact> = rubble_contacts;
    /// In `stepped`: the contacts of that step.
    pub fn contact_events() -> Vec<ContactEvent> = rubble_contact_events;

    /// Cuts away what is no harder than `hardest`. The share `rubble` of it breaks off as chunks.
    pub fn hit(volume: Volume, hardest: Hardness, rubble: f64, spared: Id) -> HitReport = rubble_hit;
    /// Cuts a ball, and throws what is loose within twice its radius at up to `speed`.
    pub fn blast(centre: Vec3, radius: f64, speed: f64, rubble: f64) -> HitReport = rubble_blast;
    /// Gives a material a number that the level does not use. Its low byte is its palette index.
    pub fn define_material(material: &Material) -> u16 = rubble_define_material;
    /// Makes a solid block of `material`. Or else `cells` has an index into that material's palette
    /// for each voxel, x fastest, and 0 for none.
    pub fn spawn(def: &BodyDef, size: [u16; 3], material: u16, cells: &[u8]) -> Id = rubble_spawn;
    /// Makes a copy of a prefab.
    pub fn spawn_prefab(def: &BodyDef, prefab: Id) -> Id = rubble_spawn_prefab;
    /// Removes a body, with its joints.
    pub fn remove_body(body: Id) -> () = rubble_remove_body;
    /// Puts a body somewhere else.
    pub fn set_pose(body: Id, pose: Pose) -> () = rubble_set_pose;
    /// Makes a body static, kinematic or dynamic.
    pub fn set_kind(body: Id, kind: Kind) -> () = rubble_set_kind;
    /// Gives a body another tag.
    pub fn set_tag(body: Id, tag: u64) -> () = rubble_set_tag;
    /// Says whether the debris budget may clear a body away.
    pub fn set_debris(body: Id, debris: bool) -> () = rubble_set_debris;
    /// Makes the voxels of a static body from `min` to before `max` hold up all that is joined to them.
    pub fn add_anchor(body: Id, min: [u16; 3], max: [u16; 3]) -> () = rubble_add_anchor;
    /// Sets a body's velocity and spin.
    pub fn set_velocity(body: Id, velocity: Vec3, spin: Vec3) -> () = rubble_set_velocity;
    /// Strikes a body at `point`, by so many kilogram-voxels a second.
    pub fn apply_impulse(body: Id, impulse: Vec3, point: Vec3) -> () = rubble_apply_impulse;
    /// Pushes a body at its centre, and turns it, all through the next step.
    pub fn apply_force(body: Id, force: Vec3, torque: Vec3) -> () = rubble_apply_force;
    /// Keeps a body from turning, or lets it again.
    pub fn lock_rotation(body: Id, locked: bool) -> () = rubble_lock_rotation;
    /// Sets how many times the world's gravity acts on a body.
    pub fn set_gravity_scale(body: Id, scale: f64) -> () = rubble_set_gravity_scale;
    /// Sets the layers that a body is in, and those that it meets, as bits.
    pub fn set_filter(body: Id, layers: u32, mask: u32) -> () = rubble_set_filter;
}
