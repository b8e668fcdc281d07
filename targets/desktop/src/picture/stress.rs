//! Colours a world by its stress.

use std::collections::HashMap;

use glam::Vec3;
use rubblestep::{BodyKind, BrickCoord, Error, Voxel, World};

use super::stage::{pose_of, surface};
use super::{Face, Stage};

/// From no stress to failing. The steps are even in the root of the stress, so that low ones show.
const RAMP: [[f32; 3]; 5] = [
    [200.0; 3],
    [80.0, 130.0, 220.0],
    [70.0, 190.0, 90.0],
    [245.0, 215.0, 50.0],
    [225.0, 35.0, 30.0],
];

fn colour(ratio: f32) -> [u8; 3] {
    let place = ratio.sqrt().min(1.0) * 4.0;
    let step = (place as usize).min(3);
    let [low, high] = [RAMP[step], RAMP[step + 1]].map(Vec3::from_array);
    low.lerp(high, place - step as f32)
        .to_array()
        .map(|it| it as u8)
}

fn place_in_brick([x, y, z]: Voxel) -> usize {
    usize::from(x % 8 + y % 8 * 8 + z % 8 * 64)
}

/// The faces of the voxels that `face` covers, each with its voxel.
fn split(face: Face) -> impl Iterator<Item = (Voxel, Face)> {
    let ([across, along], edges) = (
        face.edges.map(|it| it.length() as u16),
        face.edges.map(Vec3::normalize),
    );
    (0..across * along).map(move |n| {
        let corner =
            face.corner + edges[0] * f32::from(n % across) + edges[1] * f32::from(n / across);
        let centre = corner + (edges[0] + edges[1] - edges[0].cross(edges[1])) / 2.0;
        (
            centre.to_array().map(|along| along as u16),
            Face {
                corner,
                edges,
                ..face
            },
        )
    })
}

impl Stage {
    /// Takes the surface of every body but prefabs, each voxel in the colour of its stress.
    pub fn of_stress(world: &mut World<'_>) -> Result<Self, Error> {
        let (ids, mut bodies): (Vec<_>, _) = (
            world.bodies().map(|it| (it.id(), it.kind())).collect(),
            Vec::new(),
        );
        for (id, kind) in ids
            .into_iter()
            .filter(|(_, kind)| *kind != BodyKind::Prefab)
        {
            let mut ratios = HashMap::new();
            if kind != BodyKind::Kinematic {
                world.visit_stress(id, |brick, voxels, ratio| {
                    let own = ratios.entry(brick).or_insert([0f32; 512]);
                    for place in voxels.voxels().map(place_in_brick) {
                        own[place] = own[place].max(ratio.to_f32());
                    }
                })?;
            }
            let body = world.body(id).ok_or(Error::StaleId)?;
            let faces = surface(world, &body)
                .into_iter()
                .flat_map(split)
                .map(|(voxel, face)| {
                    let own = BrickCoord::holding(voxel).and_then(|brick| ratios.get(&brick));
                    Face {
                        colour: colour(own.map_or(0.0, |own| own[place_in_brick(voxel)])),
                        ..face
                    }
                });
            bodies.push((faces.collect(), pose_of(&body), None));
        }
        Ok(Self { bodies })
    }
}
