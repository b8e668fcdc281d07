//! What a joint allows. The kernel knows which voxels it holds; this is the rest.

use bytemuck::{Pod, Zeroable};
use rubblestep_core::layer::check_pose;
use rubblestep_core::store::{LeafReader, LeafWriter};
use rubblestep_core::{BodyId, Error, Fx, Pose, Quat, Vec3};

/// How two bodies may move against each other. All but the weld have one *position*, which limits,
/// a motor and a spring act on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum JointKind {
    /// Not at all.
    #[doc(alias = "fixed")]
    Weld,
    /// Any turn about a point. The position is the angle by which the axis has swung, from 0 to π.
    #[doc(alias = "spherical")]
    Ball,
    /// Turning about the axis. The position is the first body's angle, from −π to π.
    #[doc(alias = "revolute")]
    Hinge,
    /// Sliding along the axis. The position is how far the first body has gone.
    #[doc(alias = "prismatic")]
    Slider,
    /// Freely, but for what acts on the position: the distance between two points.
    Distance,
}

impl JointKind {
    const ALL: [Self; 5] = [
        Self::Weld,
        Self::Ball,
        Self::Hinge,
        Self::Slider,
        Self::Distance,
    ];
}

/// Drives a joint's position.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct Motor {
    /// Radians or voxels a second. With 0 it is a brake.
    pub speed: Fx,
    /// The most force, or torque, that it uses.
    pub strength: Fx,
}

/// Pulls a joint's position toward `rest`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct Spring {
    /// The position at which it is slack.
    pub rest: Fx,
    /// Swings a second, whatever the bodies' mass; at most 120.
    pub frequency: Fx,
    /// 0 swings on; 1 is the least that does not overshoot; at most 100.
    pub damping: Fx,
}

/// A joint to make. Points and axes are in the world, with the bodies where they are now.
///
/// Forces are in kilogram-voxels a second squared, which is 0.1 N; torques are that times voxels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
#[doc(alias = "constraint")]
pub struct JointDef {
    /// What it allows.
    pub kind: JointKind,
    /// One body.
    pub first: BodyId,
    /// The other, or none to hold on to the world.
    pub second: Option<BodyId>,
    /// Where it holds each. It stays with the voxel nearest to that, and breaks if that is lost.
    pub points: [Vec3; 2],
    /// For a ball, hinge or slider.
    pub axis: Vec3,
    /// The least and greatest position.
    pub limits: Option<[Fx; 2]>,
    /// What drives the position.
    pub motor: Option<Motor>,
    /// What pulls it back.
    pub spring: Option<Spring>,
    /// It breaks under a greater force.
    pub break_force: Option<Fx>,
    /// It breaks under a greater torque.
    pub break_torque: Option<Fx>,
    /// Whether the two bodies still collide. By default only those on a spring or rope do.
    pub collide: bool,
    /// Anything that the user likes.
    pub tag: u64,
}

impl JointDef {
    const fn new(
        kind: JointKind,
        first: BodyId,
        second: Option<BodyId>,
        point: Vec3,
        axis: Vec3,
    ) -> Self {
        Self {
            kind,
            first,
            second,
            points: [point; 2],
            axis,
            limits: None,
            motor: None,
            spring: None,
            break_force: None,
            break_torque: None,
            collide: matches!(kind, JointKind::Distance),
            tag: 0,
        }
    }

    /// Holds the two rigidly at `point`.
    pub const fn weld(first: BodyId, second: Option<BodyId>, point: Vec3) -> Self {
        Self::new(JointKind::Weld, first, second, point, Vec3::Z)
    }

    /// Lets them turn any way about `point`.
    pub const fn ball(first: BodyId, second: Option<BodyId>, point: Vec3) -> Self {
        Self::new(JointKind::Ball, first, second, point, Vec3::Z)
    }

    /// Lets them turn about `axis` through `point`.
    pub const fn hinge(first: BodyId, second: Option<BodyId>, point: Vec3, axis: Vec3) -> Self {
        Self::new(JointKind::Hinge, first, second, point, axis)
    }

    /// Lets them move along `axis`.
    pub const fn slider(first: BodyId, second: Option<BodyId>, point: Vec3, axis: Vec3) -> Self {
        Self::new(JointKind::Slider, first, second, point, axis)
    }

    /// Pulls or pushes a point of each to the spring's length at rest.
    pub const fn spring(
        first: BodyId,
        second: Option<BodyId>,
        points: [Vec3; 2],
        spring: Spring,
    ) -> Self {
        Self {
            points,
            spring: Some(spring),
            ..Self::new(JointKind::Distance, first, second, points[0], Vec3::Z)
        }
    }

    /// Keeps a point of each no farther apart than `length`.
    pub const fn rope(
        first: BodyId,
        second: Option<BodyId>,
        points: [Vec3; 2],
        length: Fx,
    ) -> Self {
        Self {
            points,
            ..Self::new(JointKind::Distance, first, second, points[0], Vec3::Z)
        }
        .limited(Fx::ZERO, length)
    }

    /// The same with its position kept from `low` to `high`.
    pub const fn limited(self, low: Fx, high: Fx) -> Self {
        Self {
            limits: Some([low, high]),
            ..self
        }
    }

    /// The same with a motor.
    pub const fn driven(self, motor: Motor) -> Self {
        Self {
            motor: Some(motor),
            ..self
        }
    }

    /// The same, breaking under more than `force`.
    pub const fn breaking_at(self, force: Fx) -> Self {
        Self {
            break_force: Some(force),
            ..self
        }
    }
}

/// How a joint stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct JointState {
    /// What it allows.
    pub kind: JointKind,
    /// Where it holds each body, in the world.
    pub points: [Vec3; 2],
    /// Its angle, travel or length; see [`JointKind`].
    pub position: Fx,
    /// The force that it bore in the last tick in which it moved.
    pub force: Fx,
    /// The same for the torque.
    pub torque: Fx,
}

/// It lies in the same slot as the kernel's joint. Zeros stand for no motor, spring or breaking.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct JointRules {
    /// 0 for a joint that the kernel has but physics does not act on.
    pub number: u32,
    kind: u16,
    collide: u16,
    /// From the corner of each end's voxel, so that they need no change when that goes to a piece.
    /// For an end on the world, the point itself.
    pub offsets: [Vec3; 2],
    /// In the first body's grid.
    pub axis: Vec3,
    /// The first body's rotation as seen from the second, when the joint was made.
    pub rest: Quat,
    pub limits: [Fx; 2],
    pub motor: Motor,
    pub spring: Spring,
    /// The force and the torque that break it.
    pub strength: [Fx; 2],
}

impl JointRules {
    pub const UNLIMITED: [Fx; 2] = [Fx::MIN, Fx::MAX];

    pub fn new(def: &JointDef, poses: [Pose; 2], offsets: [Vec3; 2]) -> Result<Self, Error> {
        let axis = def.axis.normalize().ok_or(Error::Invalid("axis"))?;
        let strengths = [def.break_force, def.break_torque];
        Error::unless(
            strengths.into_iter().flatten().all(|most| most > Fx::ZERO),
            "breaking force",
        )?;
        let rest = (poses[1].rotation.conjugate() * poses[0].rotation)
            .normalize()
            .unwrap_or_default();
        let record = Self {
            number: 0,
            kind: def.kind as u16,
            collide: def.collide.into(),
            offsets,
            axis: poses[0].rotation.conjugate().rotate(axis),
            rest,
            limits: def.limits.unwrap_or(Self::UNLIMITED),
            motor: def.motor.unwrap_or_default(),
            spring: def.spring.unwrap_or_default(),
            strength: strengths.map(Option::unwrap_or_default),
        };
        record.check().map(|()| record)
    }

    pub fn check(&self) -> Result<(), Error> {
        let within = |value: Fx, most: i32| (Fx::ZERO..=Fx::from_int(most)).contains(&value);
        Error::unless(
            usize::from(self.kind) < JointKind::ALL.len() && self.collide < 2,
            "joint",
        )?;
        Error::unless(
            (self.axis.dot(self.axis) - Fx::ONE).abs() < Fx::from_ratio(1, 1 << 16),
            "axis",
        )?;
        self.offsets.iter().try_for_each(|&position| {
            check_pose(&Pose {
                position,
                rotation: self.rest,
            })
        })?;
        Error::unless(self.limits[0] <= self.limits[1], "joint limits")?;
        Error::unless(
            self.motor.strength >= Fx::ZERO && within(self.motor.speed.abs(), 4096),
            "motor",
        )?;
        Error::unless(
            within(self.spring.frequency, 120) && within(self.spring.damping, 100),
            "spring",
        )
    }

    #[inline]
    pub fn is_active(&self) -> bool {
        self.number != 0
    }

    /// Whether its two bodies pass through each other.
    pub fn keeps_apart(&self) -> bool {
        self.is_active() && self.collide == 0
    }

    pub fn kind(&self) -> JointKind {
        JointKind::ALL[usize::from(self.kind) % JointKind::ALL.len()]
    }

    pub fn encode(&self, out: &mut LeafWriter) {
        let Self {
            number: _,
            kind,
            collide,
            offsets,
            axis,
            rest,
            limits,
            motor,
            spring,
            strength,
        } = *self;
        let (
            Motor {
                speed,
                strength: drive,
            },
            Spring {
                rest: slack,
                frequency,
                damping,
            },
        ) = (motor, spring);
        out.u8(kind as u8)
            .u8(collide as u8)
            .vec3(offsets[0])
            .vec3(offsets[1])
            .vec3(axis)
            .quat(rest);
        for value in [
            limits[0],
            limits[1],
            speed,
            drive,
            slack,
            frequency,
            damping,
            strength[0],
            strength[1],
        ] {
            out.fx(value);
        }
    }

    pub fn decode(number: u32, leaf: &mut LeafReader<'_>) -> Result<Self, Error> {
        let record = Self {
            number,
            kind: leaf.u8()?.into(),
            collide: leaf.u8()?.into(),
            offsets: [leaf.vec3()?, leaf.vec3()?],
            axis: leaf.vec3()?,
            rest: leaf.quat()?,
            limits: [leaf.fx()?, leaf.fx()?],
            motor: Motor {
                speed: leaf.fx()?,
                strength: leaf.fx()?,
            },
            spring: Spring {
                rest: leaf.fx()?,
                frequency: leaf.fx()?,
                damping: leaf.fx()?,
            },
            strength: [leaf.fx()?, leaf.fx()?],
        };
        record.check().map(|()| record)
    }
}

/// What the solver keeps of a joint from one tick to the next.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct JointCache {
    /// 0 until the joint has been solved.
    pub number: u64,
    /// The mass that the impulses were divided by.
    pub grams: u64,
    /// For the locked directions, then the spring, the motor and the two limits.
    pub impulses: [Fx; 10],
    /// The force on the first body at its point, and the torque beside that.
    pub wrench: [Vec3; 2],
}

impl JointCache {
    pub fn encode(&self, out: &mut LeafWriter) {
        let Self {
            number: _,
            grams,
            impulses,
            wrench,
        } = *self;
        out.u64(grams);
        for value in impulses {
            out.fx(value);
        }
        out.vec3(wrench[0]).vec3(wrench[1]);
    }

    pub fn decode(number: u32, leaf: &mut LeafReader<'_>) -> Result<Self, Error> {
        let mut cache = Self {
            number: number.into(),
            grams: leaf.u64()?,
            ..Self::zeroed()
        };
        for value in &mut cache.impulses {
            *value = leaf.fx()?;
        }
        cache.wrench = [leaf.vec3()?, leaf.vec3()?];
        Ok(cache)
    }
}
