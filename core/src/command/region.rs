//! Which voxels' centres lie in a sphere, box or capsule: exact tests in integers.

use core::array::from_fn;

use serde::{Deserialize, Serialize};

use super::{GridPoint, sphere};
use crate::{BodyRef, BrickCoord, BrickMask, Error, MAX_SIDE, Voxel, VoxelBox};

/// Fraction bits of lengths in commands.
pub(crate) const PLACES: u32 = 8;
/// Fraction bits of a quaternion's parts in commands.
pub(crate) const ROTATION_PLACES: u32 = 18;
/// The longest radius or half side: just under 8192 voxels, and three bytes as a varint.
pub(crate) const MAX_RADIUS: u32 = (1 << 21) - 1;
/// How far a point may lie from a grid's origin along each axis: 32768 voxels.
pub(crate) const MAX_OFFSET: i32 = 1 << 23;

pub(super) const VOXEL: i32 = 1 << PLACES;

/// A volume in a body's grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Zone {
    Sphere {
        centre: GridPoint,
        radius: u32,
    },
    /// `rotation` is a quaternion (x, y, z, w). It need only be near unit length.
    Box {
        centre: GridPoint,
        half: [u32; 3],
        rotation: [i32; 4],
    },
    Capsule {
        from: GridPoint,
        to: GridPoint,
        radius: u32,
    },
}

impl Zone {
    pub fn holds_voxel_of(&self, body: BodyRef<'_>) -> bool {
        let Ok(region) = Region::new(self) else {
            return false;
        };
        let mut bricks = body.bricks_in(&region.surroundings());
        bricks.any(|coord| !region.select(coord, &body.solid_at(coord), 0).is_empty())
    }
}

enum Form {
    Sphere,
    /// The box's axes, each `scale` long: any integer quaternion gives an exact rotation.
    Box {
        axes: [[i64; 3]; 3],
        scale: i64,
    },
    Capsule {
        span: [i64; 3],
    },
}

/// A checked [`Zone`], ready for testing.
pub(super) struct Region {
    origin: GridPoint,
    /// Half sides, or the radius three times.
    reach: [i32; 3],
    form: Form,
}

#[inline]
pub(super) fn dot(a: &[i64; 3], b: &[i64; 3]) -> i64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// The middle of a cube of voxels, and the way to its farthest voxel's centre: √3 / 2 is a little
/// under 222 / 256.
#[inline]
fn middle_and_slack(corner: Voxel, side: u16) -> (GridPoint, i32) {
    let middle = corner.map(|low| i32::from(low) * VOXEL + i32::from(side) * (VOXEL / 2));
    (middle, i32::from(side - 1) * 222)
}

impl Region {
    pub fn new(zone: &Zone) -> Result<Self, Error> {
        let near = |point: &GridPoint| {
            point
                .iter()
                .all(|along| (-MAX_OFFSET..=MAX_OFFSET).contains(along))
        };
        let (origin, reach, form) = match *zone {
            Zone::Sphere { centre, radius } => (centre, [radius; 3], Form::Sphere),
            Zone::Box {
                centre,
                half,
                rotation,
            } => (centre, half, box_form(rotation)?),
            Zone::Capsule { from, to, radius } => {
                Error::unless(near(&to), "position")?;
                let span = from_fn(|axis| i64::from(to[axis]) - i64::from(from[axis]));
                (from, [radius; 3], Form::Capsule { span })
            }
        };
        Error::unless(near(&origin), "position")?;
        Error::unless(reach.iter().all(|&length| length <= MAX_RADIUS), "size")?;
        Ok(Self {
            origin,
            reach: reach.map(|length| length as i32),
            form,
        })
    }

    /// A box round its voxels and all that touch them.
    pub fn surroundings(&self) -> VoxelBox {
        let mut around = VoxelBox::default();
        for axis in 0..3 {
            let reach = i64::from(self.reach[axis]);
            let (back, forth) = match &self.form {
                Form::Sphere => (reach, reach),
                Form::Capsule { span } => (reach - span[axis].min(0), reach + span[axis].max(0)),
                Form::Box { axes, scale } => {
                    let along = axes.map(|own| own[axis].abs());
                    let reach = dot(&along, &self.reach.map(i64::from)) / scale + 1;
                    (reach, reach)
                }
            };
            let voxel = |offset: i64, margin: i64| {
                (((i64::from(self.origin[axis]) + offset) >> PLACES) + margin)
                    .clamp(0, MAX_SIDE.into()) as u16
            };
            (around.min[axis], around.max[axis]) = (voxel(-back, -1), voxel(forth, 2));
        }
        around
    }

    /// Whether `point` lies in it once it is made wider by `growth` on every side.
    fn contains(&self, point: GridPoint, growth: i32) -> bool {
        let offset: [i64; 3] = from_fn(|axis| i64::from(point[axis] - self.origin[axis]));
        let reach = self.reach.map(|length| i64::from(length + growth));
        let within =
            |offset: &[i64; 3]| reach[0] >= 0 && dot(offset, offset) <= reach[0] * reach[0];
        match &self.form {
            Form::Sphere => within(&offset),
            Form::Box { axes, scale } => {
                (0..3).all(|i| dot(&axes[i], &offset).abs() <= reach[i] * scale)
            }
            Form::Capsule { span } => {
                let (along, length) = (dot(&offset, span), dot(span, span));
                if along <= 0 {
                    within(&offset)
                } else if along >= length {
                    within(&from_fn(|axis| offset[axis] - span[axis]))
                } else {
                    let beyond = i128::from(dot(&offset, &offset) - reach[0] * reach[0]);
                    reach[0] >= 0
                        && beyond * i128::from(length) <= i128::from(along) * i128::from(along)
                }
            }
        }
    }

    /// Whether a cube of voxels lies wholly inside or wholly outside, where that is quick to tell.
    fn classify(&self, corner: Voxel, side: u16, growth: i32) -> Option<bool> {
        let (middle, slack) = middle_and_slack(corner, side);
        if self.contains(middle, growth + slack) {
            self.contains(middle, growth - slack).then_some(true)
        } else {
            Some(false)
        }
    }

    /// Whether a cube of voxels may hold one that is in it or touches one that is.
    #[inline]
    pub fn is_near(&self, corner: Voxel, side: u16) -> bool {
        let (middle, slack) = middle_and_slack(corner, side);
        if cfg!(not(small_cpu))
            && let Form::Sphere = self.form
        {
            let offset = from_fn(|axis| i64::from(middle[axis] - self.origin[axis]));
            return dot(&offset, &offset) <= i64::from(self.reach[0] + VOXEL + slack).pow(2);
        }
        self.contains(middle, VOXEL + slack)
    }

    /// Those of `among` in `brick` that lie in it once it is made narrower by `shrinkage`.
    pub fn select(&self, brick: BrickCoord, among: &BrickMask, shrinkage: i32) -> BrickMask {
        if let Form::Sphere = self.form {
            return sphere::select(&self.origin, self.reach[0] - shrinkage, brick, among);
        }
        match self.classify(brick.origin(), 8, -shrinkage) {
            Some(true) => *among,
            Some(false) => BrickMask::EMPTY,
            None => (0..8).fold(BrickMask::EMPTY, |selected, octant| {
                selected | self.select_octant(brick, octant, among, -shrinkage)
            }),
        }
    }

    fn select_octant(
        &self,
        brick: BrickCoord,
        octant: u16,
        among: &BrickMask,
        growth: i32,
    ) -> BrickMask {
        let origin = brick.origin();
        let min: Voxel = from_fn(|axis| origin[axis] + (octant >> axis & 1) * 4);
        let mut selected = BrickMask::of_box(
            &VoxelBox {
                min,
                max: min.map(|low| low + 4),
            },
            brick,
        ) & *among;
        match self.classify(min, 4, growth) {
            Some(true) => {}
            Some(false) => selected = BrickMask::EMPTY,
            None => {
                for voxel in selected.voxels() {
                    let centre =
                        from_fn(|axis| i32::from(origin[axis] + voxel[axis]) * VOXEL + VOXEL / 2);
                    selected.set(voxel, self.contains(centre, growth));
                }
            }
        }
        selected
    }
}

fn box_form(rotation: [i32; 4]) -> Result<Form, Error> {
    let unit = 1 << ROTATION_PLACES;
    Error::unless(
        rotation.iter().all(|part| (-unit..=unit).contains(part)),
        "rotation",
    )?;
    let [x, y, z, w] = rotation.map(i64::from);
    let scale = x * x + y * y + z * z + w * w;
    Error::unless(
        (1 << (2 * ROTATION_PLACES - 1)..1 << (2 * ROTATION_PLACES + 1)).contains(&scale),
        "rotation",
    )?;
    let axes = [
        [
            scale - 2 * (y * y + z * z),
            2 * (x * y + w * z),
            2 * (x * z - w * y),
        ],
        [
            2 * (x * y - w * z),
            scale - 2 * (x * x + z * z),
            2 * (y * z + w * x),
        ],
        [
            2 * (x * z + w * y),
            2 * (y * z - w * x),
            scale - 2 * (x * x + y * y),
        ],
    ];
    Ok(Form::Box { axes, scale })
}
