//! Ray casts: through the grid of bodies, then brick by brick, then voxel by voxel.

use core::array::from_fn;

use super::layer::WorldBox;
use super::{BodyId, BodyRef, Kernel};
use crate::store::Slot;
use crate::{BrickCoord, BrickMask, Face, Fx, MaterialId, Vec3, Voxel};

/// Distances along a ray are kept to this many fraction bits, so that the time to cross a whole
/// body fits in 64 bits however flat the ray runs.
const TIME_BITS: u32 = 24;
/// A direction's part below 2⁻²⁴ counts as 0.
const FLATTEST: u64 = 1 << 8;
/// A distance that no ray reaches, but which can still be added to.
const NEVER: i64 = 1 << 61;
/// The length of ray for which the grid is asked at a time, in voxels.
const STRIDE: Fx = Fx::from_int(32);

/// Where a ray first meets a voxel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct RayHit {
    /// The body.
    pub body: BodyId,
    /// The voxel, in that body's grid.
    pub voxel: Voxel,
    /// What it is made of.
    pub material: MaterialId,
    /// How far along the ray; 0 if it starts inside.
    pub distance: Fx,
    /// The place, in the world.
    pub point: Vec3,
    /// Out of the face that it meets, in the world; against the ray if it starts inside.
    pub normal: Vec3,
}

struct Nearest {
    distance: Fx,
    /// The body's number and slot, the voxel and the face.
    found: Option<(u32, Slot, Voxel, Option<Face>)>,
}

impl Kernel<'_> {
    /// The first voxel within `range` of `origin` along `direction`, which may have any length
    /// but 0. Of two bodies met at the same distance, the one with the lower id counts.
    pub fn cast_ray(&self, origin: Vec3, direction: Vec3, range: Fx) -> Option<RayHit> {
        self.cast_ray_where(origin, direction, range, &mut |_| true)
    }

    /// The same, among the bodies that `accept` lets through.
    pub fn cast_ray_where(
        &self,
        origin: Vec3,
        direction: Vec3,
        range: Fx,
        accept: &mut dyn FnMut(BodyRef<'_>) -> bool,
    ) -> Option<RayHit> {
        let direction = direction.normalize()?;
        let mut nearest = Nearest {
            distance: range,
            found: None,
        };
        // Strides pay only while they look at fewer cells than there are bodies.
        let mut strides = self.parts.state.bodies.slots().used() / 64;
        let (mut from, mut previous) = (Fx::ZERO, None::<WorldBox>);
        while from <= nearest.distance {
            let to = if strides == 0 {
                nearest.distance
            } else {
                from + STRIDE
            };
            let (near, far) = (origin + direction * from, origin + direction * to);
            let area = WorldBox::around(near.min(far), near.max(far));
            self.visit_bodies(&area, |slot| {
                let body = self.body_at(slot);
                if !previous.is_some_and(|seen| seen.overlaps(body.world_box())) && accept(body) {
                    nearest.try_body(body, origin, direction);
                }
            });
            let Some(left) = strides.checked_sub(1) else {
                break;
            };
            (from, previous, strides) = (to, Some(area), left);
        }
        let (_, slot, voxel, face) = nearest.found?;
        let body = self.body_at(slot);
        let outward = |face: Face| Vec3::from_array(face.normal().map(Fx::from_int));
        Some(RayHit {
            body: body.id(),
            voxel,
            material: body.material_at(voxel)?,
            distance: nearest.distance,
            point: origin + direction * nearest.distance,
            normal: face.map_or(-direction, |face| {
                body.pose().rotation.rotate(outward(face))
            }),
        })
    }
}

impl Nearest {
    fn try_body(&mut self, body: BodyRef<'_>, origin: Vec3, direction: Vec3) {
        let pose = body.pose();
        let (origin, direction) = if pose.rotation == crate::Quat::IDENTITY {
            (origin - pose.position, direction)
        } else {
            (
                pose.to_local(origin),
                pose.rotation.conjugate().rotate(direction),
            )
        };
        let Some((distance, voxel, face)) = cast_in_grid(body, origin, direction, self.distance)
        else {
            return;
        };
        let number = body.id().number;
        let first = self.found.is_none_or(|(other, ..)| number < other);
        if distance < self.distance || (distance == self.distance && first) {
            *self = Self {
                distance,
                found: Some((number, body.slot(), voxel, face)),
            };
        }
    }
}

/// A ray mirrored so that it runs up every axis. Cell `n` is left at `first + n * t_delta`, exactly,
/// so stepping by bricks and stepping by voxels always agree.
struct Stepper {
    /// All ones on mirrored axes: `cell ^ flip` is the true coordinate.
    flip: [i32; 3],
    t_delta: [i64; 3],
    cell: [i32; 3],
    /// When the ray leaves `cell` along each axis.
    leave: [i64; 3],
    time: i64,
    /// The axis along which `cell` was entered.
    axis: Option<usize>,
}

fn cast_in_grid(
    body: BodyRef<'_>,
    origin: Vec3,
    direction: Vec3,
    range: Fx,
) -> Option<(Fx, Voxel, Option<Face>)> {
    let bounds = body.bounds();
    let centre = Vec3::from_array(from_fn(|axis| Fx::from_int(bounds.min[axis].into())));
    // From far away, first come near, so that all that follows is small.
    let skipped = ((centre - origin).dot(direction) - Fx::from_int(1 << 14)).max(Fx::ZERO);
    let origin = if skipped == Fx::ZERO {
        origin
    } else {
        origin + direction * skipped
    };
    let mut ray = Stepper::new(origin, direction)?;
    let mut end = ((range - skipped).to_bits() >> (32 - TIME_BITS)).min(1 << (TIME_BITS + 16));
    let mut entry = (0, None);
    for axis in 0..3 {
        let ends = [i32::from(bounds.min[axis]), i32::from(bounds.max[axis]) - 1];
        let [low, high] = ends.map(|end| end ^ ray.flip[axis]);
        let (low, high) = (low.min(high), low.max(high));
        if ray.cell[axis] > high {
            return None;
        }
        if ray.cell[axis] < low {
            entry = entry.max((ray.leaving(axis, low - 1), Some(axis)));
        }
        end = end.min(ray.leaving(axis, high) - 1);
    }
    if entry.0 > end {
        return None;
    }
    if let (time, Some(axis)) = entry {
        ray.jump(time, axis);
    }
    let voxel = ray.march(body, end)?;
    let face = ray.axis.map(|axis| Face::new(axis, ray.flip[axis] != 0));
    Some((
        skipped + Fx::from_bits(ray.time << (32 - TIME_BITS)),
        voxel,
        face,
    ))
}

impl Stepper {
    fn new(origin: Vec3, direction: Vec3) -> Option<Self> {
        let mut ray = Self {
            flip: [0; 3],
            t_delta: [0; 3],
            cell: [0; 3],
            leave: [0; 3],
            time: 0,
            axis: None,
        };
        for axis in 0..3 {
            let (start, speed) = (origin[axis].to_bits(), direction[axis].to_bits());
            if start.unsigned_abs() >> 32 > 1 << 16 {
                return None;
            }
            ray.flip[axis] = if speed < 0 { -1 } else { 0 };
            ray.cell[axis] = (start >> 32) as i32 ^ ray.flip[axis];
            if speed.unsigned_abs() < FLATTEST {
                (ray.t_delta[axis], ray.leave[axis]) = (0, NEVER);
                continue;
            }
            let passed = u64::from(start as u32);
            let ahead = if speed < 0 {
                passed
            } else {
                (1 << 32) - passed
            };
            let t_delta = (1 << (32 + TIME_BITS)) / speed.unsigned_abs();
            ray.t_delta[axis] = t_delta as i64;
            ray.leave[axis] = ((u128::from(ahead) * u128::from(t_delta)) >> 32) as i64;
        }
        Some(ray)
    }

    /// When the ray leaves `cell`, which it is in or has ahead of it, along `axis`.
    #[inline]
    fn leaving(&self, axis: usize, cell: i32) -> i64 {
        let ahead = i64::from(cell - self.cell[axis]).saturating_mul(self.t_delta[axis]);
        self.leave[axis].saturating_add(ahead).min(NEVER)
    }

    /// Moves to `time`, when a boundary along `axis` is crossed.
    fn jump(&mut self, time: i64, axis: usize) {
        for other in 0..3 {
            if self.leave[other] <= time {
                let cells = (time - self.leave[other]) / self.t_delta[other] + 1;
                self.cell[other] += cells as i32;
                self.leave[other] += cells * self.t_delta[other];
            }
        }
        (self.time, self.axis) = (time, Some(axis));
    }

    #[inline]
    fn voxel(&self) -> Voxel {
        from_fn(|axis| (self.cell[axis] ^ self.flip[axis]) as u16)
    }

    fn march(&mut self, body: BodyRef<'_>, end: i64) -> Option<Voxel> {
        while self.time <= end {
            let solid = body.solid_at(BrickCoord::holding(self.voxel())?);
            if solid.is_empty() {
                self.cross_empty_bricks(body, end)?;
            } else if self.cross_brick(&solid) {
                return (self.time <= end).then(|| self.voxel());
            }
        }
        None
    }

    /// Steps from brick to brick until one holds something.
    fn cross_empty_bricks(&mut self, body: BodyRef<'_>, end: i64) -> Option<()> {
        let mut last = self.cell.map(|cell| cell | 7);
        let mut leave: [i64; 3] = from_fn(|axis| self.leaving(axis, last[axis]));
        let number = body.id().number;
        loop {
            let axis = soonest(&leave);
            let time = leave[axis];
            if time > end {
                return None;
            }
            last[axis] += 8;
            leave[axis] += 8 * self.t_delta[axis];
            let coord = BrickCoord::holding(from_fn(|axis| (last[axis] ^ self.flip[axis]) as u16))?;
            if body.state.bricks_at(number, coord).next().is_some() {
                self.jump(time, axis);
                return Some(());
            }
        }
    }

    /// Steps from voxel to voxel, and says whether it stopped in a solid one before leaving.
    #[inline]
    fn cross_brick(&mut self, solid: &BrickMask) -> bool {
        while !solid.contains(self.voxel()) {
            let axis = soonest(&self.leave);
            (self.time, self.axis) = (self.leave[axis], Some(axis));
            self.leave[axis] += self.t_delta[axis];
            self.cell[axis] += 1;
            if self.cell[axis] & 7 == 0 {
                return false;
            }
        }
        true
    }
}

#[inline(always)]
fn soonest(times: &[i64; 3]) -> usize {
    let first = usize::from(times[1] < times[0]);
    if times[2] < times[first] { 2 } else { first }
}
