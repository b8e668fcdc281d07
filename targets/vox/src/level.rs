//! A file as a game's level: a static scene, and named objects that are bodies of their own.

use std::{array, fmt};

use rubblestep::gameplay::Fire;
use rubblestep::{
    BodyDef, BodyId, BodyKind, Brick, BrickCoord, Editor, Limits, MAX_SIDE, Material, MaterialId,
    Vec3, VoxelBox, VoxelSource, World,
};

use crate::{Cell, Palette, Vox, VoxelMap};

/// There is a body for every so many of the level's bricks, within these bounds.
const BRICKS_A_PIECE: u32 = 4;
const PIECES: [u32; 2] = [256, 4096];
/// A piece shares bricks with what it broke from, and each then has its own copy.
const SPARE_BRICKS_A_PIECE: u32 = 16;
/// Teardown reserves this slot of the palette, so it has no substance.
const CHARCOAL: u8 = 253;
/// A file may use every colour of palette 0, so palette 1 is left for the game's own materials.
const LAST_MATERIAL: MaterialId = MaterialId::new(1, 255);

/// A .vox file that is ready to be loaded into any number of worlds.
#[derive(Debug)]
pub struct Level {
    scene: VoxelMap,
    objects: Vec<(String, BodyKind, VoxelMap)>,
    palette: Palette,
    has_substances: bool,
}

/// The bodies that a [`Level`] became.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Bodies {
    /// All that is in no named object, unless that is nothing.
    pub scene: Option<BodyId>,
    /// The named objects, in the order in which they were asked for.
    pub objects: Vec<(String, BodyId)>,
}

impl Bodies {
    /// The object with that name.
    pub fn named(&self, name: &str) -> Option<BodyId> {
        let mut objects = self.objects.iter();
        objects.find_map(|(own, body)| (own == name).then_some(*body))
    }
}

/// Why a file makes no level.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LevelError {
    /// It cannot be read.
    File(crate::Error),
    /// No visible voxel belongs to an object that was asked for, or it was asked for twice.
    #[non_exhaustive]
    NoObject {
        /// That name.
        name: String,
        /// The names in the file.
        names: Vec<String>,
    },
}

impl fmt::Display for LevelError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(error) => error.fmt(out),
            Self::NoObject { name, names } if names.contains(name) => {
                write!(out, "the object {name:?} has no voxels of its own")
            }
            Self::NoObject { name, names } => {
                write!(out, "the file has no object {name:?}, only {names:?}")
            }
        }
    }
}

impl std::error::Error for LevelError {}

impl Level {
    /// Reads a file. Each of `objects`, by its name in the editor, becomes a body of that kind.
    pub fn read(bytes: &[u8], objects: &[(&str, BodyKind)]) -> Result<Self, LevelError> {
        let file = Vox::read(bytes).map_err(LevelError::File)?;
        let names: Vec<&str> = objects.iter().map(|&(name, _)| name).collect();
        let (scene, parts) = file.split(&names).map_err(LevelError::File)?;
        let object = |(&(name, kind), voxels): (&(&str, BodyKind), VoxelMap)| {
            if voxels.brick_count() == 0 {
                let (name, names) = (name.into(), file.names());
                let names = names.into_iter().map(Into::into).collect();
                return Err(LevelError::NoObject { name, names });
            }
            Ok((name.into(), kind, voxels))
        };
        Ok(Self {
            scene,
            objects: (objects.iter().zip(parts).map(object)).collect::<Result<_, _>>()?,
            palette: file.palette().clone(),
            has_substances: false,
        })
    }

    /// The same with each colour made of its [`Substance`](crate::Substance), as in Teardown. Colour 253, or
    /// else the highest that no voxel has, becomes charcoal for [fire](rubblestep::gameplay::Fire).
    /// Without this all are soft, and alike but for their look.
    pub fn with_substances(self) -> Self {
        Self {
            has_substances: true,
            ..self
        }
    }

    /// Limits for a game: with room for pieces, events, contact events, commands, flames and rewinding,
    /// and for the game's own materials in palette 1.
    /// Add [`with_stress`](Limits::with_stress) for a level that is to collapse.
    pub fn limits(&self) -> Limits {
        let parts = self.objects.iter().map(|it| &it.2).chain([&self.scene]);
        let bricks = parts.map(|it| it.brick_count() as u32).sum::<u32>();
        let pieces = (bricks / BRICKS_A_PIECE).clamp(PIECES[0], PIECES[1]);
        let objects = self.objects.len() as u32;
        let pool = 2 * bricks + SPARE_BRICKS_A_PIECE * pieces;
        let mut limits = Limits::new(pool, 2 * pieces + objects);
        limits.materials = LAST_MATERIAL.number().into();
        limits.anchors += objects;
        limits.joints += Fire::DEFAULT.most_flames;
        limits
    }

    /// Adds the level to `world`, with the lowest corner of its voxels at the origin. It defines
    /// palette 0, and sets a debris budget of half the world's bodies.
    ///
    /// Static bodies are anchored by their lowest layer. If the world has room for stress, they are
    /// reinforced where they would not stand, and `collapse` is turned on.
    pub fn load(&self, world: &mut World<'_>) -> Result<Bodies, rubblestep::Error> {
        let (limits, mut settings) = (*world.limits(), world.settings());
        settings.collapse |= limits.stress_bricks > 0;
        world.set_settings(&settings)?;
        let mut rules = world.break_rules();
        (rules.debris_bodies, rules.debris_bricks) = (limits.bodies / 2, limits.bricks * 3 / 4);
        let editor = &mut world.edit();
        editor.set_break_rules(&rules);
        self.define_materials(editor, settings.collapse)?;
        let mut spawn = |kind, voxels| {
            let body = spawn(editor, kind, voxels)?;
            if let Some(body) = body.filter(|_| settings.collapse && kind == BodyKind::Static) {
                editor.reinforce(body, settings.gravity)?;
            }
            Ok::<_, rubblestep::Error>(body)
        };
        let (scene, mut objects) = (spawn(BodyKind::Static, &self.scene)?, Vec::new());
        for (name, kind, voxels) in &self.objects {
            objects.extend(spawn(*kind, voxels)?.map(|body| (name.clone(), body)));
        }
        let numbers = [CHARCOAL].into_iter().chain((1..=255).rev());
        let spare =
            (numbers.map(|it| MaterialId::new(0, it))).find(|&it| editor.voxels_of(it) == 0);
        if let Some(spare) = spare.filter(|_| self.has_substances) {
            editor.define_material(spare, &Material::CHARCOAL)?;
        }
        Ok(Bodies { scene, objects })
    }

    fn define_materials(
        &self,
        editor: &mut Editor<'_, '_>,
        with_strength: bool,
    ) -> Result<(), rubblestep::Error> {
        for number in 1..=255 {
            let (id, colour) = (MaterialId::new(0, number), self.palette.colour(number));
            let substance = (self.palette.substance(number)).filter(|_| self.has_substances);
            let mut material = substance.map_or(Material::DEFAULT, |it| it.material());
            material.colour = colour;
            editor.define_material(id, &material)?;
            if let Some(strength) = substance.and_then(|it| it.strength().filter(|_| with_strength))
            {
                editor.set_strength(id, strength)?;
            }
        }
        Ok(())
    }
}

fn spawn(
    editor: &mut Editor<'_, '_>,
    kind: BodyKind,
    voxels: &VoxelMap,
) -> Result<Option<BodyId>, rubblestep::Error> {
    let Some(bounds) = voxels.bounds() else {
        return Ok(None);
    };
    let origin @ [x, y, z] = bounds.low.map(|low| low & !7);
    let def = BodyDef::new(kind).at(Vec3::from_ints(x, y, z));
    let body = editor.spawn(&def, &Shifted { voxels, origin })?;
    if kind == BodyKind::Static {
        let lowest = (bounds.low[2] - z) as u16;
        let (min, max) = ([0, 0, lowest], [MAX_SIDE, MAX_SIDE, lowest + 1]);
        editor.add_anchor(body, VoxelBox { min, max })?;
    }
    Ok(Some(body))
}

/// Voxels on a grid that starts at `origin`, which is a brick's corner.
struct Shifted<'a> {
    voxels: &'a VoxelMap,
    origin: Cell,
}

impl VoxelSource for Shifted<'_> {
    fn palette(&self) -> u8 {
        0
    }

    fn bricks(
        &self,
        visit: &mut dyn FnMut(BrickCoord, &Brick) -> Result<(), rubblestep::Error>,
    ) -> Result<(), rubblestep::Error> {
        self.voxels.bricks().try_for_each(|(at, cells)| {
            let place = array::from_fn(|axis| (at[axis] - self.origin[axis] / 8) as u16);
            let place = BrickCoord::new(place).ok_or(rubblestep::Error::Invalid("size"))?;
            let colour = |[x, y, z]: [u16; 3]| cells[usize::from(x | y << 3 | z << 6)] as u8;
            visit(place, &Brick::from_fn(colour))
        })
    }
}
