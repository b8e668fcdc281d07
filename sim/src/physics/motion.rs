//! How each body moves.

use bytemuck::{Pod, Zeroable};
use rubblestep_core::store::{LeafReader, LeafWriter};
use rubblestep_core::{Error, Fx, Vec3};

use super::tuning::{MAX_SPEED, MAX_SPIN};

/// Which bodies meet. Two do if each has a layer in the other's mask.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable, serde::Serialize, serde::Deserialize,
)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
#[doc(alias("collision filter", "object layer"))]
pub struct Filter {
    /// One bit for each layer that it is in.
    pub layers: u32,
    /// One bit for each layer that it meets.
    pub mask: u32,
}

impl Filter {
    /// In the first layer, and colliding with all layers. The ground has this filter, and bodies start with it.
    pub const DEFAULT: Self = Self {
        layers: 1,
        mask: u32::MAX,
    };
    /// For a query that meets everything that can be met.
    pub const ALL: Self = Self {
        layers: u32::MAX,
        mask: u32::MAX,
    };

    /// Whether the two meet.
    #[inline]
    pub const fn meets(self, other: Self) -> bool {
        self.layers & other.mask != 0 && other.layers & self.mask != 0
    }
}

impl Default for Filter {
    fn default() -> Self {
        Self::DEFAULT
    }
}

/// How a body moves. Its pieces inherit all of this but the locked rotation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
#[doc(alias = "MotionProperties")]
pub struct Motion {
    /// Its centre of mass, in the world.
    pub centre: Vec3,
    /// The velocity of that centre, in voxels a second.
    pub velocity: Vec3,
    /// Radians a second, about the world's axes.
    #[doc(alias = "angular_velocity")]
    pub spin: Vec3,
    /// Whether it is left out of ticks until something disturbs it. Static bodies always are.
    pub asleep: bool,
    /// Whether nothing can turn it.
    pub rotation_locked: bool,
    /// How many times the world's gravity acts on it.
    pub gravity_scale: Fx,
    /// What it collides with.
    pub filter: Filter,
}

impl Motion {
    /// The velocity of the part of it that is at `point`.
    pub fn velocity_at(&self, point: Vec3) -> Vec3 {
        self.velocity + self.spin.cross(point - self.centre)
    }
}

/// It lies in the same slot as its body.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct MotionRecord {
    pub body: u32,
    pub quiet_ticks: u16,
    flags: u16,
    pub filter: Filter,
    pub gravity_scale: Fx,
    pub velocity: Vec3,
    pub spin: Vec3,
    /// What forces add to `velocity` and `spin` a second, during the next tick.
    pub push: Vec3,
    pub twist: Vec3,
    /// Only rules 1 used this. It is kept as it was loaded, for the hash, until the body next moves.
    pub scaled_grams: u64,
    /// The velocity of its centre and of its rim, smoothed over a quarter of a second.
    pub smoothed_velocity: [[i32; 3]; 2],
}

impl MotionRecord {
    pub const AWAKE: u16 = 1;
    pub const LOCKED: u16 = 2;
    /// It or its surroundings were put in place, not moved there, so it may be deep in something.
    pub const PLACED: u16 = 4;
    const FLAGS: u16 = 7;
    /// The most that `push`, `twist` and `gravity_scale` may be.
    pub const MAX_PUSH: i32 = 1 << 19;

    pub fn new(body: u32) -> Self {
        Self {
            body,
            filter: Filter::DEFAULT,
            gravity_scale: Fx::ONE,
            ..Self::zeroed()
        }
    }

    #[inline]
    pub fn is(&self, flag: u16) -> bool {
        self.flags & flag != 0
    }

    #[inline]
    pub fn set(&mut self, flag: u16, on: bool) {
        self.flags = if on {
            self.flags | flag
        } else {
            self.flags & !flag
        };
    }

    /// Whether it has been still for some ticks, or does not move at all.
    #[inline]
    pub fn is_resting(&self) -> bool {
        self.quiet_ticks > 8 || !self.is(Self::AWAKE)
    }

    /// Brings its speeds within what the solver is built for.
    pub fn limit(&mut self) {
        self.velocity = limited(self.velocity, MAX_SPEED);
        self.spin = if self.is(Self::LOCKED) {
            Vec3::ZERO
        } else {
            limited(self.spin, MAX_SPIN)
        };
        self.push = limited(self.push, Self::MAX_PUSH);
        self.twist = limited(self.twist, Self::MAX_PUSH);
    }

    pub fn encode(&self, out: &mut LeafWriter) {
        let Self {
            body: _,
            quiet_ticks,
            flags,
            filter,
            gravity_scale,
            velocity,
            spin,
            push,
            twist,
            scaled_grams,
            smoothed_velocity,
        } = *self;
        let pushed = (push, twist, scaled_grams) != (Vec3::ZERO, Vec3::ZERO, 0);
        out.u16(flags)
            .u16(quiet_ticks)
            .u32(filter.layers)
            .u32(filter.mask)
            .fx(gravity_scale);
        out.vec3(velocity).vec3(spin);
        for part in smoothed_velocity.into_iter().flatten() {
            out.i32(part);
        }
        out.u8(pushed.into());
        if pushed {
            out.vec3(push).vec3(twist).u64(scaled_grams);
        }
    }

    pub fn decode(body: u32, leaf: &mut LeafReader<'_>) -> Result<Self, Error> {
        let mut record = Self {
            flags: leaf.u16()?,
            quiet_ticks: leaf.u16()?,
            filter: Filter {
                layers: leaf.u32()?,
                mask: leaf.u32()?,
            },
            gravity_scale: leaf.fx()?,
            velocity: leaf.vec3()?,
            spin: leaf.vec3()?,
            ..Self::new(body)
        };
        for part in record.smoothed_velocity.as_flattened_mut() {
            *part = leaf.i32()?;
        }
        if leaf.u8()? != 0 {
            (record.push, record.twist, record.scaled_grams) =
                (leaf.vec3()?, leaf.vec3()?, leaf.u64()?);
        }
        let mut within = record;
        within.limit();
        let same = bytemuck::bytes_of(&within) == bytemuck::bytes_of(&record);
        Error::unless(same && record.flags & !Self::FLAGS == 0, "motion").map(|()| record)
    }
}

/// `vector`, shortened if any of its parts is beyond `most`.
#[inline]
pub(crate) fn limited(vector: Vec3, most: i32) -> Vec3 {
    let (size, most) = (vector.abs(), Fx::from_int(most));
    let largest = size.x.max(size.y).max(size.z);
    if largest <= most {
        return vector;
    }
    (vector / (largest / most))
        .min(Vec3::splat(most))
        .max(Vec3::splat(-most))
}
