//! What a hybrid peer keeps beside each body.

use bytemuck::{Pod, Zeroable};
use rubblestep_core::store::{Slice, Slot};
use rubblestep_core::{BodyId, Error, Fx, Pose, Quat, Vec3};
use serde::{Deserialize, Serialize};

use crate::{Filter, World};

/// Where a body is and how it moves.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Kinematics {
    pub pose: Pose,
    pub velocity: Vec3,
    pub spin: Vec3,
}

impl Kinematics {
    pub fn of(world: &World<'_>, body: Slot) -> Self {
        let (velocity, spin) = world.velocities_at(body);
        Self {
            pose: world.body_at(body).pose(),
            velocity,
            spin,
        }
    }

    /// The pose that it leads to, turning about `pivot` in the body's grid.
    pub fn pose_after(&self, seconds: Fx, pivot: Vec3) -> Pose {
        if seconds == Fx::ZERO || (self.velocity, self.spin) == (Vec3::ZERO, Vec3::ZERO) {
            return self.pose;
        }
        let turn = Quat::from_axis_angle(self.spin, self.spin.length() * seconds);
        let rotation = (turn * self.pose.rotation).normalize().unwrap_or_default();
        let centre = self.pose.to_world(pivot) + self.velocity * seconds;
        Pose {
            position: centre - rotation.rotate(pivot),
            rotation,
        }
    }
}

/// A shift and a turn, both in the world's axes, that a pose has yet to make.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Offset {
    pub shift: Vec3,
    pub turn: Quat,
}

impl Offset {
    pub const NONE: Self = Self {
        shift: Vec3::ZERO,
        turn: Quat::IDENTITY,
    };

    pub fn between(from: &Pose, to: &Pose) -> Self {
        Self {
            shift: to.position - from.position,
            turn: to.rotation * from.rotation.conjugate(),
        }
    }

    pub fn applied_to(&self, pose: &Pose) -> Pose {
        if *self == Self::NONE {
            return *pose;
        }
        Pose {
            position: pose.position + self.shift,
            rotation: (self.turn * pose.rotation).normalize().unwrap_or_default(),
        }
    }

    pub fn scaled(&self, share: Fx) -> Self {
        Self {
            shift: self.shift * share,
            turn: Quat::IDENTITY.nlerp(self.turn, share),
        }
    }

    /// About how far it moves the body's origin, or a point 16 voxels from that.
    pub fn size(&self) -> Fx {
        let Quat { x, y, z, .. } = self.turn;
        largest(self.shift).max(largest(Vec3::new(x, y, z)) * Fx::from_int(32))
    }
}

pub fn largest(vector: Vec3) -> Fx {
    let size = vector.abs();
    size.x.max(size.y).max(size.z)
}

/// What a client needs, besides its kinematics, to simulate a body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub struct Traits {
    filter: Filter,
    gravity_scale: Fx,
    locked: u64,
}

impl Traits {
    pub const USUAL: Self = Self {
        filter: Filter::DEFAULT,
        gravity_scale: Fx::ONE,
        locked: 0,
    };

    pub fn of(world: &World<'_>, body: Slot) -> Self {
        let (filter, gravity_scale, locked) = world.traits_at(body);
        Self {
            filter,
            gravity_scale,
            locked: locked.into(),
        }
    }

    pub fn give(&self, world: &mut World<'_>, body: BodyId) -> Result<(), Error> {
        world.set_filter(body, self.filter)?;
        world.set_gravity_scale(body, self.gravity_scale)?;
        world.lock_rotation(body, self.locked != 0)
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Track {
    pub id: BodyId,
    /// The last pose that the stream gave it, and its traits there. These are state.
    pub rest: Pose,
    pub traits: Traits,
    /// The owner's latest kinematics, and the tick at which that changed or was heard of.
    pub kinematics: Kinematics,
    pub tick: u64,
    /// On a client: the correction that is still to be blended in.
    pub offset: Offset,
    /// On the owner: its centre in whole voxels, for ranking it.
    pub centre: [i32; 3],
    /// On the owner: how often its kinematics have changed.
    pub changes: u32,
    flags: u32,
    padding: u32,
}

impl Track {
    /// The stream has given it a pose.
    pub const PLACED: u32 = 1;
    /// As far as this peer knows, it lies at that pose.
    pub const RESTING: u32 = 2;
    /// On a client: `kinematics` has not been acted on.
    pub const FRESH: u32 = 4;
    /// On a client: its pose was only loaded, so the next is jumped to.
    pub const LOADED: u32 = 8;

    pub fn is(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }

    pub fn set(&mut self, flag: u32, on: bool) {
        self.flags = self.flags & !flag | if on { flag } else { 0 };
    }
}

rubblestep_core::carved! {
    /// One track for each body, in the body's slot.
    pub struct Tracks<'a>(bodies: u32) {
        tracks: Slice<'a, Track> = (bodies.saturating_add(1)),
    }
}

impl Tracks<'_> {
    /// The track of the body in a slot, unless the slot is empty or has only just been filled.
    pub fn get(&self, world: &World<'_>, body: Slot) -> Option<&Track> {
        let id = world.body_at(body).id();
        Some(&self.tracks[body as usize]).filter(|track| id.number != 0 && track.id == id)
    }

    /// The same, begun if the body is new.
    pub fn entry(&mut self, world: &World<'_>, body: Slot) -> Option<&mut Track> {
        let (id, track) = (world.body_at(body).id(), &mut self.tracks[body as usize]);
        if id.number != 0 && track.id != id {
            *track = Track {
                id,
                traits: Traits::USUAL,
                offset: Offset::NONE,
                kinematics: Kinematics::of(world, body),
                ..Track::zeroed()
            };
        }
        (id.number != 0).then_some(track)
    }

    pub fn numbered(
        &mut self,
        world: &World<'_>,
        number: u32,
    ) -> Result<(Slot, &mut Track), Error> {
        let body = world.body_numbered(number).ok_or(Error::StaleId)?.slot();
        Ok((body, self.entry(world, body).ok_or(Error::StaleId)?))
    }

    pub fn clear(&mut self) {
        self.tracks
            .iter_mut()
            .for_each(|track| track.id = BodyId::default());
    }
}
