//! The contact points between two bodies. They lie in the bodies' own grids, so they stay good for
//! as long as the bodies keep still against each other.

use bytemuck::{Pod, Zeroable};

/// The most contact points between two bodies.
pub(crate) const MAX_POINTS: usize = 12;

/// A point of the first body, held out of a plane of the second.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ContactPoint {
    /// In the first body's grid.
    pub anchor: [i32; 3],
    /// How far along the normal the plane lies.
    pub level: i32,
    /// Out of the second body, in its grid.
    pub normal: [i32; 3],
    /// The friction in the low half and the restitution in the high, both with 12 fraction bits.
    pub surface: u32,
}

impl ContactPoint {
    pub const NONE: Self = Self {
        anchor: [0; 3],
        level: 0,
        normal: [0; 3],
        surface: 0,
    };

    #[inline(always)]
    pub fn rows(&self) -> &[[i32; 4]; 2] {
        bytemuck::cast_ref(self)
    }
}

/// A contact point, with the impulses that warm-start it.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ManifoldPoint {
    pub contact: ContactPoint,
    /// The last sub-step's, along the normal and two tangents, divided by the pair's mass.
    pub impulses: [i32; 3],
}

/// Where the first body lay against the second when the points were found.
#[derive(Clone, Copy, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct RelativePose {
    /// Of the middle of the first body's box.
    pub position: [i32; 3],
    pub rotation: [i32; 4],
}
