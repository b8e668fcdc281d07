//! What hits, blasts and steps broke, in a form that game logic may depend on.

use rubblestep_core::layer::{Change, Layer};
use rubblestep_core::store::{Entry, Slot};
use rubblestep_core::{
    BodyId, Editor, Error, Fx, Hit, HitReport, Kernel, MaterialId, Vec3, VoxelBox,
};

use super::pin::corner_of;
use crate::physics::{JobSystem, Physics};
use crate::world::Watcher;
use crate::{Blast, BlastHit, StepReport, Workers, World};

/// What a [`Damage`] tells of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum DamageKind {
    /// A body lost voxels, to dust or to pieces, and lives on. It is told once for each hit or break.
    #[default]
    Cut,
    /// A body broke off from `parent`.
    Piece,
    /// A body is no more: nothing was left of it, or it was cleared away as debris.
    Destroyed,
    /// That many `voxels` of `material` ceased to be, in all the bodies that one hit or break reached.
    Taken,
}

/// What did the damage.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum DamageCause {
    /// The game's own hit or blast.
    #[default]
    Hit,
    /// [`ImpactDamage`](crate::ImpactDamage).
    Impact,
    /// Stress.
    Collapse,
    /// Debris fell out of the world.
    Fall,
}

/// One entry of a [`DamageLog`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Damage {
    /// What happened.
    pub kind: DamageKind,
    /// Why.
    pub cause: DamageCause,
    /// To which body; the default for `Taken`.
    pub body: BodyId,
    /// That body's tag.
    pub tag: u64,
    /// For `Piece`, what it broke off from.
    pub parent: Option<BodyId>,
    /// For `Taken`.
    pub material: Option<MaterialId>,
    /// For `Taken`, how many; for `Piece`, its size.
    pub voxels: u64,
    /// Where in the world, to within a brick. For `Taken`, where the first body was struck.
    pub point: Vec3,
}

/// Hits, blasts or steps a world, and lists what that broke. Unlike [events](crate::Event), the list
/// is the same on every peer and in every replay of the tick. Make one afresh for each tick.
#[derive(Debug)]
pub struct DamageLog<'l, T = Damage> {
    entries: &'l mut [T],
    /// With those that did not fit.
    len: usize,
    /// Voxels by material before the edit. The low halves are enough for a difference.
    counts: &'l mut [u32],
}

impl<'l, T: From<Damage>> DamageLog<'l, T> {
    /// `counts` is scratch space, one longer than [`Limits::materials`](crate::Limits::materials):
    /// 256 for one palette. Materials beyond it get no `Taken`.
    pub fn new(entries: &'l mut [T], counts: &'l mut [u32]) -> Self {
        Self {
            entries,
            len: 0,
            counts,
        }
    }

    /// The damage so far, in the order in which it was done.
    pub fn entries(&self) -> &[T] {
        &self.entries[..self.len.min(self.entries.len())]
    }

    /// How many later entries did not fit.
    pub fn dropped(&self) -> usize {
        self.len.saturating_sub(self.entries.len())
    }

    /// As [`Editor::hit_with_rubble`].
    pub fn hit(
        &mut self,
        world: &mut World<'_>,
        hit: &Hit,
        rubble: Fx,
    ) -> Result<HitReport, Error> {
        self.edit(world, DamageCause::Hit, |editor| {
            editor.hit_with_rubble(hit, rubble)
        })
    }

    /// As [`World::blast`].
    pub fn blast(
        &mut self,
        world: &mut World<'_>,
        blast: &Blast,
        mut tell: impl FnMut(BlastHit),
    ) -> Result<HitReport, Error> {
        world.blast_watched(blast, &mut tell, self)
    }

    /// As [`World::step`].
    pub fn step(&mut self, world: &mut World<'_>) -> StepReport {
        world.step_watched(JobSystem(None), self)
    }

    /// As [`World::step_with`].
    pub fn step_with(&mut self, world: &mut World<'_>, workers: &dyn Workers) -> StepReport {
        world.step_watched(JobSystem(Some(workers)), self)
    }
}

impl<T: From<Damage>> Watcher for DamageLog<'_, T> {
    fn edit<R>(
        &mut self,
        world: &mut World<'_>,
        cause: DamageCause,
        work: impl FnOnce(&mut Editor<'_, '_>) -> Result<R, Error>,
    ) -> Result<R, Error> {
        let materials = (0..=world.limits().materials as u16).map(MaterialId::from_number);
        for (count, material) in self.counts.iter_mut().zip(materials.clone()) {
            *count = world.voxels_of(material) as u32;
        }
        let mut len = self.len;
        let mut push = |damage: Damage| {
            if let Some(entry) = self.entries.get_mut(len) {
                *entry = Damage { cause, ..damage }.into();
            }
            len += 1;
        };
        let mut listener = Listener {
            physics: &mut world.physics,
            push: &mut push,
            cut: None,
            first_point: None,
        };
        // A transaction that fails leaves no trace, here too.
        let result = work(&mut world.kernel.edit_with(&mut listener))?;
        listener.tell_of_cut();
        let point = listener.first_point.unwrap_or_default();
        for (before, material) in self.counts.iter().zip(materials) {
            let voxels = before.wrapping_sub(world.voxels_of(material) as u32).into();
            if voxels != 0 {
                push(Damage {
                    kind: DamageKind::Taken,
                    material: Some(material),
                    voxels,
                    point,
                    ..Damage::default()
                });
            }
        }
        self.len = len;
        Ok(result)
    }
}

/// Stands in for physics as the kernel's layer, and passes everything on to it.
struct Listener<'w, 'a> {
    physics: &'w mut Physics<'a>,
    push: &'w mut dyn FnMut(Damage),
    /// A body changes once for each piece that it loses, so this waits until the next body's turn.
    cut: Option<Damage>,
    first_point: Option<Vec3>,
}

impl Listener<'_, '_> {
    fn describe(
        &mut self,
        kernel: &Kernel<'_>,
        slot: Slot,
        kind: DamageKind,
        area: VoxelBox,
    ) -> Damage {
        let body = kernel.body_at(slot);
        let point = body
            .pose()
            .to_world((corner_of(area.min) + corner_of(area.max)) * Fx::HALF);
        self.first_point.get_or_insert(point);
        Damage {
            kind,
            body: body.id(),
            tag: body.tag(),
            point,
            ..Damage::default()
        }
    }

    fn tell_of_cut(&mut self) {
        self.cut.take().into_iter().for_each(&mut self.push);
    }
}

impl Layer for Listener<'_, '_> {
    fn notice(&mut self, kernel: &mut Kernel<'_>, change: Change) {
        match change {
            Change::BodyChanged { body, area } => {
                let cut = self.describe(kernel, body, DamageKind::Cut, area);
                if self.cut.is_none_or(|last| last.body != cut.body) {
                    self.tell_of_cut();
                    self.cut = Some(cut);
                }
            }
            Change::BodyMade { body, parent } => {
                let new = kernel.body_at(body);
                let piece = self.describe(kernel, body, DamageKind::Piece, new.bounds());
                (self.push)(Damage {
                    parent: parent.map(|(parent, _)| kernel.body_at(parent).id()),
                    voxels: new.voxels(),
                    ..piece
                });
            }
            Change::BodyLeaving { body, area } => {
                let gone = self.describe(kernel, body, DamageKind::Destroyed, area);
                self.cut.take_if(|cut| cut.body == gone.body);
                (self.push)(gone);
            }
            _ => {}
        }
        self.physics.notice(kernel, change);
    }

    fn undo(&mut self, pool: u8, entry: &Entry<'_>) {
        self.physics.undo(pool, entry);
    }

    fn pools(&self) -> u8 {
        self.physics.pools()
    }

    fn is_moving(&self, body: Slot) -> bool {
        self.physics.is_moving(body)
    }
}
