//! The world at tick 0, from which any number of equal worlds can be made.

mod build;
mod joints;
mod materials;
mod parts;
mod scenery;

use std::collections::HashMap;

use rubblestep::{BodyKind, Fx, Pose, Vec3};

#[cfg(feature = "command")]
pub(crate) use build::{JOURNAL_BYTES, STREAM_BYTES};
pub use scenery::Scenery;
pub(crate) use scenery::in_tenths;

use crate::scenario::{Error, Motion, Scenario, SolidBox};
use crate::{Bounds, Cell, VoxelMap, limits, vox};
use joints::Attachment;
use materials::Materials;

/// A body's voxels and its place.
#[derive(Debug)]
struct Part {
    name: Option<String>,
    voxels: VoxelMap,
    /// The cell of `voxels` that becomes the origin of the body's grid.
    origin: Cell,
    pose: Pose,
    motion: Motion,
    /// What it is unless it is the scene.
    kind: BodyKind,
}

impl Part {
    /// Voxels that are given in world coordinates. Their bricks stay whole.
    fn in_place(name: Option<String>, voxels: VoxelMap, motion: Motion) -> Self {
        let origin = voxels
            .bounds()
            .map_or([0; 3], |bounds| bounds.low.map(|low| low & !7));
        let [x, y, z] = origin;
        Self {
            name,
            voxels,
            origin,
            pose: Pose::at(Vec3::from_ints(x, y, z)),
            motion,
            kind: BodyKind::Dynamic,
        }
    }

    fn prefab_if(self, is_prefab: bool) -> Self {
        let kind = if is_prefab {
            BodyKind::Prefab
        } else {
            self.kind
        };
        Self { kind, ..self }
    }

    fn of_box(solid: &SolidBox, material: u16) -> Self {
        let [x, y, z] = solid.size.map(i32::from);
        let mut voxels = VoxelMap::default();
        voxels.fill(Bounds::new([0; 3], [x, y, z]), material);
        let half = Vec3::from_ints(x, y, z) * Fx::HALF;
        let position = solid.at + half - solid.turn.rotate(half);
        let pose = Pose {
            position,
            rotation: solid.turn,
        };
        Self {
            name: solid.name.clone(),
            voxels,
            origin: [0; 3],
            pose,
            motion: solid.motion,
            kind: BodyKind::Dynamic,
        }
    }
}

/// Scenery and a scenario's boxes and joints, checked and ready to load.
#[derive(Debug)]
pub struct Level {
    scene: Part,
    moving: Vec<Part>,
    joints: Vec<Attachment>,
    materials: Materials,
    palette: vox::Palette,
}

impl Level {
    /// Puts the scenario's things into the scenery.
    pub fn new(scenario: &Scenario, scenery: Scenery) -> Result<Self, Error> {
        let Scenery {
            voxels: mut scene,
            objects,
            materials,
            palette,
        } = scenery;
        check_boxes(&scenario.boxes, scene.bounds())?;
        let used = objects
            .iter()
            .chain([&scene])
            .flat_map(VoxelMap::materials)
            .collect();
        let mut materials = Materials::new(&materials, &used, scenario)?;
        let mut moving: Vec<Part> = (scenario.objects.iter().zip(objects))
            .map(|(object, mut voxels)| {
                if scenario.weld_diagonals {
                    parts::weld_diagonals(&mut voxels, false);
                }
                Part::in_place(Some(object.name.clone()), voxels, object.motion)
                    .prefab_if(object.is_prefab)
            })
            .collect();
        for solid in &scenario.boxes {
            let material = materials.add(solid.material, solid.line)?;
            if solid.is_static {
                scene.fill(bounds_of(solid), material);
            } else {
                moving.push(Part::of_box(solid, material).prefab_if(solid.is_prefab));
            }
        }
        if scenario.weld_diagonals {
            parts::weld_diagonals(&mut scene, true);
        }
        let scene = Part::in_place(None, scene, Motion::default());
        let names = moving
            .iter()
            .zip(0..)
            .filter_map(|(part, n)| Some((part.name.as_deref()?, n)));
        let names: HashMap<&str, usize> = names.collect();
        let attach = |joint| Attachment::new(joint, &scene, &moving, &names);
        let joints = scenario
            .joints
            .iter()
            .map(attach)
            .collect::<Result<_, _>>()?;
        Ok(Self {
            scene,
            moving,
            joints,
            materials,
            palette,
        })
    }

    /// The size of the box round the static voxels.
    pub fn size(&self) -> Cell {
        self.scene.voxels.bounds().map_or([0; 3], Bounds::size)
    }

    /// The name and first motion of each moving body: the objects, then the boxes.
    pub(crate) fn moving(&self) -> impl Iterator<Item = (Option<&str>, Motion)> {
        self.moving
            .iter()
            .map(|part| (part.name.as_deref(), part.motion))
    }

    /// The scene's palette, whose order and notes an export keeps.
    pub fn palette(&self) -> &vox::Palette {
        &self.palette
    }

    /// The entry that one of the scenario's paints has in every palette.
    pub(crate) fn paint_index(&self, material: &crate::scenario::Stuff) -> Option<u8> {
        self.materials.paint_index(material)
    }
}

fn bounds_of(solid: &SolidBox) -> Bounds {
    Bounds::new(
        solid.at.to_array().map(Fx::floor_int),
        solid.size.map(i32::from),
    )
}

fn check_boxes(boxes: &[SolidBox], mut scene: Option<Bounds>) -> Result<(), Error> {
    let mut bricks = 0;
    for solid in boxes {
        let bounds = bounds_of(solid);
        bricks += bounds.bricks().count();
        if bricks > limits::BRICKS {
            let cause = format!(
                "over the limit of {} bricks of 8×8×8 in all boxes",
                limits::BRICKS
            );
            return Err(Error::at(solid.line, cause));
        }
        if solid.is_static {
            let size = scene
                .insert(scene.map_or(bounds, |scene| scene.union(bounds)))
                .size();
            if size.iter().any(|&side| side > limits::EXTENT) {
                let what = format!("voxels along a side: this box stretches the scene to {size:?}");
                return Err(Error::at(
                    solid.line,
                    format!("over the limit of {} {what}", limits::EXTENT),
                ));
            }
        }
    }
    Ok(())
}
