//! Where a flame can catch, and how much it consumes.

use rubblestep_core::{
    BodyRef, BrickCoord, Error, Face, Fx, Hardness, JointEnd, MaterialId, MaterialKind, ShapeRef,
    Vec3, Volume, Voxel,
};

use super::fire::is_flame;
use super::pin::corner_of;
use crate::{Filter, World};

/// A flame consumes the voxels up to this squared distance, and no other flame catches there.
const CRATER: i32 = 6;
/// How many voxels fire creeps along the axes at a time. That takes it out of its crater.
const CREEP: usize = 5;
/// How far it leaps, in voxels.
const LEAP: Fx = Fx::from_int(6);

pub(super) fn middle_of(voxel: Voxel) -> Vec3 {
    corner_of(voxel) + Vec3::splat(Fx::HALF)
}

/// What would lie outside the grid comes out as a voxel that no body has.
fn shifted(voxel: Voxel, by: [i32; 3]) -> Voxel {
    [0, 1, 2].map(|axis| u16::try_from(i32::from(voxel[axis]) + by[axis]).unwrap_or(u16::MAX))
}

fn cube(radius: i32) -> impl Iterator<Item = [i32; 3]> {
    let side = 2 * radius + 1;
    (0..side * side * side)
        .map(move |it| [it % side, it / side % side, it / side / side].map(|along| along - radius))
}

fn squared(offset: [i32; 3]) -> i32 {
    offset.iter().map(|along| along * along).sum()
}

/// Nothing if there is no voxel.
fn burns(world: &World<'_>, body: BodyRef<'_>, voxel: Voxel) -> Option<bool> {
    let material = world.material(body.material_at(voxel)?);
    Some(material.flammable && material.hardness != Hardness::Unbreakable)
}

fn open_faces(body: BodyRef<'_>, voxel: Voxel) -> impl Iterator<Item = [i32; 3]> {
    Face::ALL
        .into_iter()
        .map(Face::normal)
        .filter(move |&face| body.material_at(shifted(voxel, face)).is_none())
}

/// The voxel, if a flame can catch there.
fn kindling(world: &World<'_>, body: BodyRef<'_>, voxel: Voxel) -> Option<JointEnd> {
    let is_near = |other: Voxel| {
        let offset = [0, 1, 2].map(|axis| i32::from(voxel[axis].abs_diff(other[axis]).min(8)));
        squared(offset) <= CRATER
    };
    let catches = burns(world, body, voxel)?
        && open_faces(body, voxel).next().is_some()
        && !body
            .joints()
            .any(|it| is_flame(&it) && is_near(it.first.voxel));
    catches.then_some(JointEnd {
        body: body.id(),
        voxel,
    })
}

pub(super) fn nearest(
    world: &World<'_>,
    centre: Vec3,
    radius: Fx,
) -> Result<Option<JointEnd>, Error> {
    let mut best = None::<(Fx, JointEnd)>;
    world.visit_bodies(
        &Volume::Sphere { centre, radius }.checked_bounds()?,
        |slot| {
            let body = world.body_at(slot);
            let local = body.pose().to_local(centre);
            let base = local.to_array().map(Fx::floor_int);
            for offset in cube(radius.floor_int()) {
                let voxel = shifted([0; 3], [0, 1, 2].map(|axis| base[axis] + offset[axis]));
                let distance = (middle_of(voxel) - local).length();
                let is_nearer =
                    best.is_none_or(|(least, end)| (distance, body.id()) < (least, end.body));
                if distance <= radius && is_nearer {
                    best = kindling(world, body, voxel)
                        .map(|end| (distance, end))
                        .or(best);
                }
            }
        },
    );
    Ok(best.map(|(_, end)| end))
}

/// Goes through fuel as nearly along `way` as it can, so that it follows a beam or a wall.
pub(super) fn creep(world: &World<'_>, from: JointEnd, way: Vec3) -> Option<JointEnd> {
    let body = world.body(from.body)?;
    let way = body.pose().rotation.conjugate().rotate(way).to_array();
    let (mut voxel, mut urges) = (from.voxel, way.map(Fx::abs));
    for _ in 0..CREEP {
        let steps = (0..3).map(|axis| {
            (
                axis,
                shifted(voxel, Face::new(axis, way[axis] >= Fx::ZERO).normal()),
            )
        });
        let open = steps.filter(|&(_, next)| burns(world, body, next) == Some(true));
        let Some((axis, next)) = open.max_by_key(|&(axis, _)| urges[axis]) else {
            break;
        };
        (voxel, urges[axis]) = (next, urges[axis] * Fx::HALF);
    }
    kindling(world, body, voxel)
}

/// Leaves by the open face that points most along `way`, and lands on the first thing that it meets.
pub(super) fn leap(world: &World<'_>, from: JointEnd, way: Vec3) -> Option<JointEnd> {
    let body = world.body(from.body)?;
    let (pose, faces) = (body.pose(), open_faces(body, from.voxel));
    let normals = faces.map(|[x, y, z]| pose.rotation.rotate(Vec3::from_ints(x, y, z)));
    let normal = normals.max_by_key(|normal| normal.dot(way))?;
    let origin = pose.to_world(middle_of(from.voxel)) + normal;
    let (target, voxel) = world.sweep_ray(origin, way, LEAP, Filter::ALL)?.target?;
    kindling(world, world.body(target)?, voxel)
}

/// The crater of a flame, made small enough to spare what does not burn.
pub(super) fn reach(world: &World<'_>, flame: JointEnd) -> Option<Volume> {
    let body = world.body(flame.body)?;
    let spared = cube(2).filter(|&by| burns(world, body, shifted(flame.voxel, by)) == Some(false));
    let most = spared.map(|by| squared(by) - 1).fold(CRATER, i32::min);
    (most >= 0).then(|| Volume::Sphere {
        centre: body.pose().to_world(middle_of(flame.voxel)),
        radius: (Fx::from_int(most) + Fx::HALF).sqrt(),
    })
}

/// Turns a flame's crater to the charcoal of its shape's palette, if that has any.
pub(super) fn char(world: &mut World<'_>, flame: JointEnd) -> Result<(), Error> {
    let painting = world.body(flame.body).and_then(|body| {
        let palette = body.material_at(flame.voxel)?.palette;
        let is_charcoal = |&index: &u8| {
            world.material(MaterialId::new(palette, index)).kind == MaterialKind::Charcoal
        };
        let coord = BrickCoord::holding(flame.voxel)?;
        let has_flame = |shape: &ShapeRef<'_>| {
            shape
                .brick(coord)
                .is_some_and(|it| it.material(flame.voxel).is_some())
        };
        Some((
            body.shapes().find(has_flame)?.id(),
            reach(world, flame)?,
            (1..=255).find(is_charcoal)?,
        ))
    });
    painting.map_or(Ok(()), |(shape, crater, index)| {
        world.edit().paint(shape, &crater, index)
    })
}
