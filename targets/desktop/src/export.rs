//! A world as a .vox file: the scene, and an object for each loose body.

use std::array;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use rubblestep::{BodyId, BodyKind, BodyRef, Fx, Kernel, MaterialId, Pose, Quat, Vec3};

use crate::vox::{self, Palette};
use crate::{Bounds, Cell, VoxelMap, limits};

/// MagicaVoxel's world reaches so far from the origin along each axis.
const EDITOR_REACH: i32 = 1000;

/// Colour numbers in the file.
type Numbers = BTreeMap<MaterialId, u8>;

/// Gives the file, and how many bodies were too far from the rest to be in it.
pub(crate) fn to_vox<'a>(
    world: &Kernel<'_>,
    palette: &Palette,
    name_of: impl Fn(BodyId) -> Option<&'a str>,
) -> (Vec<u8>, usize) {
    let mut palette = palette.clone();
    let numbers = number_colours(world, &mut palette);
    let object = |body: BodyRef<'_>| {
        let name = match name_of(body.id()) {
            Some(name) => name.into(),
            None if body.kind() == BodyKind::Static => "scene".into(),
            None => format!("piece {}", body.id().number),
        };
        (name, on_world_grid(&body, &numbers))
    };
    let placed = world
        .bodies()
        .filter(|body| body.kind() != BodyKind::Prefab);
    let mut objects: Vec<_> = placed.map(object).collect();
    let count = objects.len();
    let shift = keep_those_that_fit(&mut objects).map_or([0; 3], shift_into_editor);
    (
        vox::write_shifted(&objects, shift, &palette),
        count - objects.len(),
    )
}

/// Keeps the objects that lie close enough together to be read back, the largest first. Gives the
/// box round them.
fn keep_those_that_fit(objects: &mut Vec<(String, VoxelMap)>) -> Option<Bounds> {
    let mut by_size: Vec<usize> = (0..objects.len()).collect();
    by_size.sort_by_cached_key(|&at| Reverse(objects[at].1.count()));
    let (mut all, mut fits) = (None::<Bounds>, vec![true; objects.len()]);
    for at in by_size {
        if let Some(own) = objects[at].1.bounds() {
            let with = all.map_or(own, |all| all.union(own));
            fits[at] = with.size().iter().all(|&side| side <= limits::EXTENT);
            all = if fits[at] { Some(with) } else { all };
        }
    }
    let mut fits = fits.into_iter();
    objects.retain(|_| fits.next() == Some(true));
    all
}

/// The shift that centres `bounds` along each axis on which it sticks out of MagicaVoxel's world.
fn shift_into_editor(bounds: Bounds) -> Cell {
    array::from_fn(|axis| match (bounds.low[axis], bounds.high[axis]) {
        (low, high) if -EDITOR_REACH <= low && high <= EDITOR_REACH => 0,
        (low, high) => -low.midpoint(high),
    })
}

/// The first palette keeps its numbers. The others take what is left, and then the nearest colour.
fn number_colours(world: &Kernel<'_>, palette: &mut Palette) -> Numbers {
    let bricks = world.bodies().flat_map(|body| body.bricks());
    let used: BTreeSet<MaterialId> = bricks
        .flat_map(|brick| brick.materials())
        .map(|(id, _)| id)
        .collect();
    let mut free = (1..=255).filter(|&index| !used.contains(&MaterialId::new(0, index)));
    let mut numbers = Numbers::new();
    for &id in &used {
        let colour = world.material(id).colour;
        let own = if id.palette == 0 {
            Some(id.index)
        } else {
            free.next()
        };
        if let Some(number) = own.filter(|&it| palette.colour(it) != colour) {
            palette.set_colour(number, colour);
            palette.clear_surface(number);
        }
        numbers.insert(id, own.unwrap_or_else(|| nearest(palette, colour)));
    }
    numbers
}

fn nearest(palette: &Palette, colour: [u8; 4]) -> u8 {
    let distance = |&number: &u8| {
        let channels = palette.colour(number).into_iter().zip(colour);
        channels
            .map(|(a, b)| u32::from(a.abs_diff(b)).pow(2))
            .sum::<u32>()
    };
    (1..=255).min_by_key(distance).unwrap_or(1)
}

/// The format has no place between cells and no turns but quarter turns, so a body moves to the
/// nearest cell, and a turned one is sampled at the centres of the world's cells.
fn on_world_grid(body: &BodyRef<'_>, numbers: &Numbers) -> VoxelMap {
    let (pose, mut map) = (body.pose(), VoxelMap::default());
    let shift = pose.position.to_array().map(Fx::round_int);
    for brick in body.bricks() {
        let origin = brick.coord().origin();
        for (material, voxels) in brick.materials() {
            let number = u16::from(numbers[&material]);
            let local = voxels
                .voxels()
                .map(|at| array::from_fn(|axis| i32::from(origin[axis] + at[axis])));
            if pose.rotation == Quat::IDENTITY {
                map.extend(
                    local.map(|at: Cell| (array::from_fn(|axis| at[axis] + shift[axis]), number)),
                );
            } else {
                map.extend(
                    local
                        .flat_map(|at| cells_in(at, pose))
                        .map(|cell| (cell, number)),
                );
            }
        }
    }
    map
}

/// The world's cells whose centres lie in one voxel of a posed body.
fn cells_in(voxel: Cell, pose: Pose) -> impl Iterator<Item = Cell> {
    let centre = |[x, y, z]: Cell| Vec3::from_ints(x, y, z) + Vec3::splat(Fx::HALF);
    let cell_at = |point: Vec3| point.to_array().map(Fx::floor_int);
    let lowest = cell_at(pose.to_world(centre(voxel)) - Vec3::splat(Fx::HALF));
    Bounds::new(lowest, [2; 3])
        .cells()
        .filter(move |&cell| cell_at(pose.to_local(centre(cell))) == voxel)
}
