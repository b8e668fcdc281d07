//! The voxels that a level starts from, and what they are made of.

use rubblestep::{Fx, Hardness, Material, MaterialKind, Strength};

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
            // Kinds are hashed, so a scenario that asks for no fire keeps the hash that it had without them.
            if scenario.flammable {
                let kind = substance.map_or(MaterialKind::Other, kind_of);
                stuff.material.kind = kind;
                stuff.material.flammable =
                    !is_teardown || matches!(kind, MaterialKind::Wood | MaterialKind::Foliage);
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

fn kind_of(substance: Substance) -> MaterialKind {
    match substance {
        Substance::Glass => MaterialKind::Glass,
        Substance::Grass => MaterialKind::Foliage,
        Substance::Dirt => MaterialKind::Earth,
        Substance::Rock => MaterialKind::Rock,
        Substance::Wood => MaterialKind::Wood,
        Substance::Concrete | Substance::Brick | Substance::HardMasonry => MaterialKind::Masonry,
        Substance::Plaster => MaterialKind::Plaster,
        Substance::WeakMetal | Substance::HeavyMetal | Substance::HardMetal => MaterialKind::Metal,
        Substance::Plastic => MaterialKind::Plastic,
        Substance::Ice => MaterialKind::Ice,
        Substance::Unphysical => MaterialKind::Other,
    }
}

/// The hardnesses are Teardown's. The densities are those of the real materials, and the strengths,
/// in tenths of a megapascal, those of things built of them, joints and flaws included.
fn material_of(colour: [u8; 4], substance: Option<Substance>) -> Stuff {
    let (hardness, density, strength) = match substance {
        None => (Material::DEFAULT.hardness, Material::DEFAULT.density, None),
        Some(Substance::Grass | Substance::Unphysical) => (Hardness::Soft, 150, Some([5, 10])),
        Some(Substance::Wood) => (Hardness::Soft, 600, Some([100, 200])),
        Some(Substance::Plaster | Substance::Ice) => (Hardness::Soft, 900, Some([10, 50])),
        Some(Substance::Plastic) => (Hardness::Soft, 900, Some([100, 200])),
        Some(Substance::Dirt) => (Hardness::Soft, 1500, Some([1, 10])),
        Some(Substance::Glass) => (Hardness::Soft, 2500, Some([10, 100])),
        Some(Substance::Brick) => (Hardness::Medium, 1900, Some([10, 100])),
        Some(Substance::Concrete) => (Hardness::Medium, 2400, Some([30, 300])),
        Some(Substance::WeakMetal) => (Hardness::Medium, 2700, Some([500, 500])),
        Some(Substance::HardMasonry) => (Hardness::Hard, 2500, Some([80, 800])),
        Some(Substance::HardMetal) => (Hardness::Hard, 7800, None),
        Some(Substance::Rock) => (Hardness::Unbreakable, 2700, None),
        Some(Substance::HeavyMetal) => (Hardness::Unbreakable, 7800, None),
    };
    let mut material = Material::new(colour, hardness, density);
    material.collides = substance != Some(Substance::Unphysical);
    Stuff {
        material,
        strength: strength.map(in_tenths),
    }
}

/// From tenths of a megapascal, in tension and in compression.
pub(crate) fn in_tenths(tenths: [i32; 2]) -> Strength {
    let [tension, compression] = tenths.map(|it| Fx::from_ratio(it, 10));
    Strength::new(tension, compression)
}
