//! Sizes a world for a level, and loads the level into it.

use std::array;
use std::collections::{BTreeMap, BTreeSet};

use rubblestep::gameplay::Fire;
use rubblestep::{
    BodyDef, BodyId, BodyKind, BreakRules, Brick, BrickCoord, BrickMask, Editor, Error, Fx,
    ImpactDamage, Kernel, Limits, Loading, MAX_SIDE, Random, Settings, VoxelBox, VoxelSource,
    World,
};

use super::joints::definition;
use super::materials::Materials;
use super::{Level, Part};
use crate::scenario::Scenario;
use crate::{BrickCells, limits};

/// Room for pieces in a scene that has the voxels for so many, and the same in a room.
const SPARE_BODIES: u32 = 16_384;
#[cfg(feature = "command")]
const SPARE_BODIES_IN_A_ROOM: u32 = 2048;
/// However few the bodies, thin plates and long beams may touch in many places.
const FEWEST_PAIRS: u32 = 4096;
/// The least and the most that are judged for stress at once, unless the scenario says.
const STRESS_BRICKS: [u32; 2] = [2048, 1 << 16];
/// Holds the commands of one hit, at about ten bytes for each piece or speck of dust.
pub(crate) const STREAM_BYTES: u32 = 32 << 20;
/// A run never rewinds. This only takes back a transaction that fails, and is all touched in time.
pub(crate) const JOURNAL_BYTES: u32 = 4 << 20;

impl Level {
    /// Room for the level and for all that is likely to break off it, unless the scenario says. They
    /// suit a run of that scenario: they have no events, no contact events and a short journal. For a
    /// game, use [`vox::Level`](crate::vox::Level).
    pub fn limits(&self, scenario: &Scenario) -> Limits {
        let can_break = scenario.impact_damage || scenario.collapse || !scenario.events.is_empty();
        self.limits_for(scenario, can_break.then_some(SPARE_BODIES), 0)
    }

    /// The same for going on from `snapshot`, which may hold more than this scenario would make.
    #[cfg(feature = "command")]
    pub(crate) fn resumed_limits(
        &self,
        scenario: &Scenario,
        snapshot: &rubblestep::Snapshot<'_>,
    ) -> Limits {
        let usual = self.limits(scenario);
        if snapshot.summary().limits.bodies <= usual.bodies {
            return usual;
        }
        let mut limits = self.limits_for(scenario, Some(SPARE_BODIES), SPARE_BODIES);
        limits.stream_bytes = STREAM_BYTES;
        limits
    }

    /// The same for a run with a mod, which may break and make anything.
    #[cfg(feature = "command")]
    pub(crate) fn mod_limits(&self, scenario: &Scenario) -> Limits {
        rubblestep_mods::limits::for_world(self.limits_for(scenario, Some(SPARE_BODIES), 0))
    }

    /// The same for a room, whose bots shoot, and in which each peer holds a world and two snapshots.
    #[cfg(feature = "command")]
    pub(crate) fn room_limits(&self, scenario: &Scenario) -> Limits {
        let mut limits = self.limits_for(scenario, Some(SPARE_BODIES_IN_A_ROOM), 0);
        limits.pairs = (limits.pairs / 2).max(FEWEST_PAIRS);
        (limits.contacts, limits.stream_bytes) = (limits.pairs, limits.stream_bytes.min(4 << 20));
        limits
    }

    /// With no `spare` bodies, nothing breaks. There is room for `held` more in any case.
    fn limits_for(&self, scenario: &Scenario, spare: Option<u32>, held: u32) -> Limits {
        let parts = || self.moving.iter().chain([&self.scene]);
        let bricks = parts()
            .map(|part| part.voxels.brick_count() as u32)
            .sum::<u32>();
        let shapes_a_body = (u32::from(self.materials.last_palette()) + 1).min(8);
        // Each piece takes `min_piece` voxels with it, so a small scene cannot make many.
        let voxels = parts().map(|part| part.voxels.count()).sum::<u64>();
        let most_pieces =
            u32::try_from(voxels / u64::from(scenario.min_piece).max(1)).unwrap_or(u32::MAX);
        let pieces = spare.map_or(0, |spare| (spare + bricks / 2).min(most_pieces));
        let usual_bodies = (self.moving.len() as u32 + 1 + pieces + held).min(limits::BODIES);
        let bodies = scenario.limits.bodies.unwrap_or(usual_bodies);
        // A piece shares bricks with what it broke from, and each then has its own copy.
        let usual_bricks = (bricks * (1 + shapes_a_body) + 4 * bodies).min(limits::POOL_BRICKS);
        let mut limits = Limits::new(scenario.limits.bricks.unwrap_or(usual_bricks), bodies);
        limits.shapes = bodies * shapes_a_body + 256;
        limits.hit_bricks = limits.bricks;
        limits.materials = u32::from(self.materials.last_palette()) * 256 + 255;
        let flames = Fire::DEFAULT.most_flames * u32::from(scenario.can_burn());
        limits.joints = limits.joints.max(self.joints.len() as u32) + flames;
        // A heap has about four pairs to a body, but thin plates and long beams have many more.
        limits.pairs = (16 * bodies + 64).clamp(FEWEST_PAIRS, Limits::MAX_ITEMS);
        limits.contacts = limits.pairs;
        limits.contact_events = 0;
        limits.journal_bytes = JOURNAL_BYTES;
        limits.events = 0;
        limits.stream_bytes = (16 * voxels + (1 << 20)).min(STREAM_BYTES.into()) as u32;
        if scenario.collapse {
            let usual = (2 * bricks).clamp(STRESS_BRICKS[0], STRESS_BRICKS[1]);
            limits.stress_bricks = scenario.limits.stress_bricks.unwrap_or(usual);
            limits.strengths = limits.materials + bricks;
        }
        limits
    }

    /// Loads the level into an empty world. Gives the ids of the bodies of [`Level::moving`]. A
    /// joint's tag is its place among the scenario's joints.
    pub fn load(&self, scenario: &Scenario, world: &mut World<'_>) -> Result<Vec<BodyId>, Error> {
        let mut settings = Settings::DEFAULT;
        (settings.tick_rate, settings.gravity) = (scenario.tick_rate, scenario.gravity);
        (settings.ground, settings.sleep) = (scenario.ground, scenario.sleep);
        let mut damage = ImpactDamage::DEFAULT;
        (damage.toughness, damage.max_radius) = (scenario.toughness, scenario.impact_radius);
        settings.impact_damage = scenario.impact_damage.then_some(damage);
        settings.collapse = scenario.collapse;
        world.set_settings(&settings)?;
        *world.random() = Random::new(scenario.seed);
        let (scene, moving) = self.spawn_all(scenario, &mut world.edit())?;
        for (part, &body) in self.moving.iter().zip(&moving) {
            if part.kind == BodyKind::Dynamic && scenario.physics {
                world.set_velocity(body, part.motion.velocity, part.motion.spin)?;
            }
        }
        let id = |body: Option<usize>| body.map(|body| moving[body]).or(scene).unwrap_or_default();
        for ((joint, held), tag) in scenario.joints.iter().zip(&self.joints).zip(0..) {
            let mut def = definition(joint, id(held.first), held.second.map(id));
            def.tag = tag;
            world.add_joint(&def)?;
        }
        Ok(moving)
    }

    /// How many voxels of the scene are not joined to the ground, and in how many parts.
    #[doc(hidden)]
    pub fn floating(&self) -> (u64, u64) {
        super::parts::floating(&self.scene.voxels)
    }

    /// How many voxels of the scene its own weight overloads, unless it is too large to be judged at once.
    #[doc(hidden)]
    pub fn overloaded(&self, scenario: &Scenario) -> Result<Option<u64>, Error> {
        let scenario = Scenario {
            collapse: true,
            reinforce: false,
            ..scenario.clone()
        };
        let mut limits = self.limits_for(&scenario, None, 0);
        (limits.stream_bytes, limits.journal_bytes) = (0, 0);
        if self.scene.voxels.brick_count() > limits.stress_bricks as usize / 2 {
            return Ok(None);
        }
        let (mut kernel, mut overloaded) = (Kernel::owned(&limits)?, BTreeMap::new());
        if let (Some(scene), _) = self.spawn_all(&scenario, &mut kernel.edit())? {
            kernel.edit().visit_stress(
                scene,
                &Loading::new(scenario.gravity),
                |brick, voxels, ratio| {
                    if ratio > Fx::ONE {
                        *overloaded.entry(brick).or_insert(BrickMask::EMPTY) |= *voxels;
                    }
                },
            )?;
        }
        Ok(Some(
            overloaded.values().map(|it| u64::from(it.count())).sum(),
        ))
    }

    /// Gives the scene, unless it is empty, and the other bodies.
    fn spawn_all(
        &self,
        scenario: &Scenario,
        world: &mut Editor<'_, '_>,
    ) -> Result<(Option<BodyId>, Vec<BodyId>), Error> {
        let mut rules = BreakRules::DEFAULT;
        rules.min_piece = scenario.min_piece;
        rules.debris_bodies = scenario.limits.debris.unwrap_or(rules.debris_bodies);
        world.set_break_rules(&rules);
        for (id, stuff) in self.materials.entries() {
            world.define_material(id, &stuff.material)?;
            if let Some(strength) = stuff.strength.filter(|_| scenario.collapse) {
                world.set_strength(id, strength)?;
            }
        }
        let scene = self.spawn(world, &self.scene, BodyKind::Static)?;
        if let (Some(scene), Ok(z @ ..MAX_SIDE)) = (scene, u16::try_from(-self.scene.origin[2])) {
            world.add_anchor(
                scene,
                VoxelBox {
                    min: [0, 0, z],
                    max: [MAX_SIDE, MAX_SIDE, z + 1],
                },
            )?;
        }
        if let Some(scene) = scene.filter(|_| scenario.collapse && scenario.reinforce) {
            world.reinforce(scene, scenario.gravity)?;
        }
        let mut moving = Vec::new();
        for part in &self.moving {
            moving.push(
                self.spawn(world, part, part.kind)?
                    .ok_or(Error::Invalid("empty body"))?,
            );
        }
        Ok((scene, moving))
    }

    /// A body with a shape for each palette that the part uses; none if it is empty.
    fn spawn(
        &self,
        world: &mut Editor<'_, '_>,
        part: &Part,
        kind: BodyKind,
    ) -> Result<Option<BodyId>, Error> {
        let materials = &self.materials;
        let palettes: BTreeSet<u8> = part
            .voxels
            .materials()
            .into_iter()
            .map(|number| materials.id(number).palette)
            .collect();
        let mut shapes = palettes.into_iter().map(|palette| Shape {
            part,
            materials,
            palette,
        });
        let Some(first) = shapes.next() else {
            return Ok(None);
        };
        let body = world.spawn(&BodyDef::new(kind).posed(part.pose), &first)?;
        shapes.try_for_each(|shape| world.add_shape(body, &shape).map(drop))?;
        Ok(Some(body))
    }
}

/// The voxels of a part that belong to one palette.
struct Shape<'a> {
    part: &'a Part,
    materials: &'a Materials,
    palette: u8,
}

impl Shape<'_> {
    fn index(&self, number: u16) -> u8 {
        let id = self.materials.id(number);
        if id.palette == self.palette {
            id.index
        } else {
            0
        }
    }

    fn brick(&self, cells: &BrickCells) -> Brick {
        if *cells == [cells[0]; 512] {
            return Brick::uniform(BrickMask::FULL, self.index(cells[0]));
        }
        Brick::from_fn(|[x, y, z]| self.index(cells[usize::from(x | y << 3 | z << 6)]))
    }
}

impl VoxelSource for Shape<'_> {
    fn palette(&self) -> u8 {
        self.palette
    }

    fn bricks(
        &self,
        visit: &mut dyn FnMut(BrickCoord, &Brick) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.part.voxels.bricks().try_for_each(|(at, cells)| {
            let local = array::from_fn(|axis| (at[axis] - self.part.origin[axis] / 8) as u16);
            visit(
                BrickCoord::new(local).ok_or(Error::Invalid("size"))?,
                &self.brick(&cells),
            )
        })
    }
}
