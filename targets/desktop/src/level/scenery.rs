//! The voxels that a level starts from, and what they are made of.

use rubblestep::{Fx, Material, MaterialKind, Strength};

use crate::scenario::{Error, Materials, Scenario, Stuff, suggest};
use crate::vox::{self, Substance, Vox};
use crate::{VoxelMap, town};

/// A scene, with the objects that a scenario takes out of it. The default is empty.
#[derive(Debug, Default)]
pub struct Scenery {
    pub(super) voxels: VoxelMap,
    pub(super) objects: Vec<VoxelMap>,
    /// The first is number 1.
    pub(super) materials: Vec<Stuff>,
    pub(super) palette: vox::Palette,
}

impl Scenery {
    /// The built-in scene: a house, an office, a shed, a tower and a bridge.
    pub fn town() -> Self {
        Self {
            voxels: town::volume(),
            materials: town::materials().collect(),
            ..Self::default()
        }
    }

    /// A .vox file, with the scenario's objects and its choice of materials.
    pub fn from_vox(file: &Vox<'_>, scenario: &Scenario) -> Result<Self, vox::Error> {
        let names: Vec<&str> = scenario
            .objects
            .iter()
            .map(|object| &*object.name)
            .collect();
        let (voxels, objects) = file.split(&names)?;
        let palette = file.palette().clone();
        let material = |number| {
            let is_teardown = scenario.materials == Materials::Teardown;
            let substance = palette.substance(number).filter(|_| is_teardown);
            let mut stuff = material_of(palette.colour(number), substance);
            stuff.material.flammable |= !is_teardown;
            // These are hashed, and a scenario that asks for no fire has the same hash in every release.
            if !scenario.flammable {
                (stuff.material.kind, stuff.material.flammable) = (MaterialKind::Other, false);
            }
            Stuff {
                strength: stuff.strength.or(scenario.strength),
                ..stuff
            }
        };
        Ok(Self {
            voxels,
            objects,
            materials: (1..=255).map(material).collect(),
            palette,
        })
    }

    /// Refuses an object of the scenario that found no voxels in `file`.
    pub fn check_objects(&self, file: &Vox<'_>, scenario: &Scenario) -> Result<(), Error> {
        let mut objects = scenario.objects.iter().zip(&self.objects);
        let Some((object, _)) = objects.find(|(_, voxels)| voxels.bricks().next().is_none()) else {
            return Ok(());
        };
        let (name, names) = (&*object.name, file.names());
        let names: Vec<&str> = names.iter().map(|name| &**name).collect();
        let cause = if names.contains(&name) {
            format!("the object {name:?} has no voxels of its own")
        } else {
            format!(
                "the scene has no object {name:?}; {}",
                suggest(name, &names)
            )
        };
        Err(Error::at(object.line, cause))
    }

    /// The static voxels.
    pub fn voxels(&self) -> &VoxelMap {
        &self.voxels
    }
}

fn material_of(colour: [u8; 4], substance: Option<Substance>) -> Stuff {
    let mut material = substance.map_or(Material::DEFAULT, Substance::material);
    material.colour = colour;
    Stuff {
        material,
        strength: substance.and_then(Substance::strength),
    }
}

/// From tenths of a megapascal, in tension and in compression.
pub(crate) fn in_tenths(tenths: [i32; 2]) -> Strength {
    let [tension, compression] = tenths.map(|it| Fx::from_ratio(it, 10));
    Strength::new(tension, compression)
}
