//! Reading voxels: as bricks, as faces to draw, as boxes to collide with, and along a ray.

use rubblestep::{BodyRef, BrickCoord, Error, Fx, MaterialId};

use crate::kernel::read;
use crate::pointer::{give, input, list};
use crate::read::read_body;
use crate::status::Outcome;
use crate::{RubbleFx, RubbleId, RubbleKernel, RubbleStatus, RubbleVec3, RubbleVoxelBox};

/// 8x8x8 voxels of a body's grid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct RubbleBrick {
    /// A word for each z, with bit 8 * y + x set for each voxel.
    pub voxels: [u64; 8],
    /// Its lowest voxel, divided by 8.
    pub place: [u16; 3],
}

/// A rectangle of exposed faces of one material.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct RubbleQuad {
    /// In the body's grid, anticlockwise as seen from outside.
    pub corners: [[u16; 3]; 4],
    /// The material number.
    pub material: u16,
    /// Points outward.
    pub normal: [i8; 3],
}

/// Where a ray met a voxel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct RubbleRayHit {
    /// In the world.
    pub point: RubbleVec3,
    /// Out of the face that it met.
    pub normal: RubbleVec3,
    /// How far along the ray; 0 if it starts inside.
    pub distance: RubbleFx,
    /// All zeros if the ray met nothing.
    pub body: RubbleId,
    /// In that body's grid.
    pub voxel: [u16; 3],
    /// The material number.
    pub material: u16,
}

unsafe fn coord(place: *const u16) -> Outcome<BrickCoord> {
    Ok(BrickCoord::new(*input(place.cast())?).ok_or(Error::Invalid("place"))?)
}

/// Lists the places at which a body has voxels, each once. The order may differ from peer to peer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_bricks(
    kernel: *const RubbleKernel,
    body: RubbleId,
    bricks: *mut RubbleBrick,
    capacity: usize,
    count: *mut usize,
) -> RubbleStatus {
    read_body(kernel, body, |body| {
        // Where shapes overlap, the earliest stands for them all.
        let places = body.shapes().flat_map(|shape| {
            let earliest = move |&coord: &BrickCoord| {
                body.shapes()
                    .find(|other| other.brick(coord).is_some())
                    .map(|other| other.id())
                    == Some(shape.id())
            };
            shape.bricks().map(|brick| brick.coord()).filter(earliest)
        });
        let all = places.map(|coord| RubbleBrick {
            voxels: body.solid_at(coord).0,
            place: coord.to_array(),
        });
        list(all, bricks, capacity, count)
    })
}

/// Lists the faces to draw for the brick at `place`, which is three numbers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_quads(
    kernel: *const RubbleKernel,
    body: RubbleId,
    place: *const u16,
    quads: *mut RubbleQuad,
    capacity: usize,
    count: *mut usize,
) -> RubbleStatus {
    read_body(kernel, body, |body| {
        let found = body
            .bricks_at(coord(place)?)
            .flat_map(|brick| body.quads(brick));
        let all = found.map(|quad| RubbleQuad {
            corners: quad.corners(),
            material: quad.material.number(),
            normal: quad.face.normal().map(|along| along as i8),
        });
        list(all, quads, capacity, count)
    })
}

/// Lists merged boxes that fill what collides in the brick at `place`: at most 256.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_boxes(
    kernel: *const RubbleKernel,
    body: RubbleId,
    place: *const u16,
    boxes: *mut RubbleVoxelBox,
    capacity: usize,
    count: *mut usize,
) -> RubbleStatus {
    read_body(kernel, body, |body| {
        list(
            body.boxes(coord(place)?).map(Into::into),
            boxes,
            capacity,
            count,
        )
    })
}

/// The number of the material at `voxel`, which is three numbers; 0 if it is empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_material_at(
    kernel: *const RubbleKernel,
    body: RubbleId,
    voxel: *const u16,
    material: *mut u16,
) -> RubbleStatus {
    read_body(kernel, body, |body| {
        let found = body.material_at(*input(voxel.cast())?);
        give(material, || Ok(found.map_or(0, MaterialId::number)))
    })
}

/// Finds the first voxel within `range` along a ray, passing through the body `ignore`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_cast_ray(
    kernel: *const RubbleKernel,
    origin: RubbleVec3,
    direction: RubbleVec3,
    range: RubbleFx,
    ignore: RubbleId,
    hit: *mut RubbleRayHit,
) -> RubbleStatus {
    read(kernel, |kernel| {
        let accept = &mut |body: BodyRef<'_>| body.id() != ignore.into();
        let found = kernel.cast_ray_where(
            origin.into(),
            direction.into(),
            Fx::from_bits(range),
            accept,
        );
        let found = found.map(|found| RubbleRayHit {
            point: found.point.into(),
            normal: found.normal.into(),
            distance: found.distance.to_bits(),
            body: found.body.into(),
            voxel: found.voxel,
            material: found.material.number(),
        });
        give(hit, || Ok(found.unwrap_or_default()))
    })
}
