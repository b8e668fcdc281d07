//! Collapse: which bodies are judged for stress in a tick, within a budget, and breaking them.
//!
//! Everything is judged before anything breaks, since a break drops the contacts around it.

use rubblestep_core::layer::{BLOW_BRICKS, Failure, MOST_FAILURES, Support, Verdict};
use rubblestep_core::store::Slot;
use rubblestep_core::{BodyId, BodyKind, Editor, Fx, Load, VoxelBox};

use super::{Watcher, World};
use crate::gameplay::DamageCause;
use crate::physics::{
    COLLAPSES_A_SECOND, GROUND, Gist, HardContact, JUDGEMENTS_A_SECOND, PairLoads, Pools,
    StepReport, joint_load, times_mass,
};

/// The most places that break in one tick.
const MOST_BREAKS: usize = 4 * MOST_FAILURES;
/// No crumb is crushed by a lesser impulse, in kilogram-voxels a second, which is 6 kN.
const SLIGHTEST_CRUSH: Fx = Fx::from_int(1000);
/// A blow that changes a body's speed by less, in voxels a second, counts among its lasting loads.
const SLIGHTEST_BLOW: Fx = Fx::HALF;

/// The judging of one tick.
struct Judge<'j, 'a> {
    world: &'j mut World<'a>,
    report: &'j mut StepReport,
    /// How many more bricks may be judged.
    budget: u32,
    breaks: heapless::Vec<(BodyId, Failure), MOST_BREAKS>,
}

impl World<'_> {
    /// What follows the solver in a world that has room for stress.
    pub(super) fn break_with_stress(
        &mut self,
        report: &mut StepReport,
        watcher: &mut impl Watcher,
    ) {
        if self.physics.collapsing().is_none() {
            return self.break_without_stress(report, watcher);
        }
        let budget = self.limits().stress_bricks;
        let mut judge = Judge {
            world: self,
            report,
            budget,
            breaks: heapless::Vec::new(),
        };
        judge.blows();
        // Lasting loads are not known while some of the bodies that make them are held.
        if judge.report.held == 0 {
            judge.moving_bodies();
            // With a budget of their own, so that falling rubble cannot keep a building up.
            judge.budget = budget;
            judge.static_bodies();
        }
        let breaks = judge.breaks;
        self.break_without_stress(report, watcher);
        // The world's generator is left as it is, so that the game's draws do not depend on what breaks.
        let seed = self.physics.pools.clock[0]
            .random
            .substream(self.tick())
            .next_u32() as u16;
        for of_body in breaks.chunk_by(|one, other| one.0 == other.0) {
            let failures: heapless::Vec<_, MOST_BREAKS> = of_body.iter().map(|it| it.1).collect();
            let cut = |editor: &mut Editor<'_, '_>| editor.break_at(of_body[0].0, &failures, seed);
            match watcher.edit(self, DamageCause::Collapse, cut) {
                Ok(broken) => {
                    report.fractures += failures.len() as u32;
                    report.unfitted += broken.unfitted;
                }
                Err(error) => report.refused = Some(error),
            }
        }
    }
}

impl Judge<'_, '_> {
    /// Whether there is room to judge that many `bricks`, and to break what fails.
    fn affords(&mut self, bricks: u32) -> bool {
        let fits = bricks <= self.budget && self.breaks.len() + MOST_FAILURES <= MOST_BREAKS;
        self.report.stress_full |= !fits;
        fits
    }

    /// Judges `body` under the listed loads.
    fn judge(&mut self, body: Slot, is_blow: bool, near: VoxelBox) -> Verdict {
        let id = self.world.body_at(body).id();
        let (mut editor, mut loading) = self.world.loading(body);
        (loading.is_blow, loading.near, loading.budget) = (is_blow, near, self.budget);
        let verdict = editor.judge(id, &loading).unwrap_or_default();
        editor.creak(id, &verdict);
        self.budget = self.budget.saturating_sub(verdict.bricks);
        self.report.judged_bricks += verdict.bricks;
        self.report.stress_full |= verdict.is_partial || self.world.physics.loads.is_full;
        verdict
    }

    /// Gives how many times its strength `body` was loaded if it breaks, and otherwise 1.
    fn condemn(&mut self, body: Slot, verdict: &Verdict) -> Fx {
        let id = self.world.body_at(body).id();
        self.breaks
            .extend(verdict.failures.iter().map(|&failure| (id, failure)));
        if verdict.failures.is_empty() {
            Fx::ONE
        } else {
            verdict.ratio
        }
    }

    fn blows(&mut self) {
        let physics = &mut self.world.physics;
        physics.blows.sort(&physics.pools);
        physics.blows.pass_on(&physics.pools);
        for index in 0..physics.blows.contacts.len() {
            let blow = self.world.physics.blows.contacts[index];
            if !blow.is_blow() {
                continue;
            }
            let bodies = self.world.physics.pools.pairs.table[blow.pair].bodies;
            let [first, second] = bodies.map(|body| self.blow_on(body, &blow).unwrap_or(Fx::ONE));
            if first.max(second) > Fx::ONE {
                let World {
                    kernel, physics, ..
                } = &mut *self.world;
                physics.blows.refund(
                    &mut physics.pools,
                    kernel.journal(),
                    &blow,
                    first.max(second),
                );
            }
        }
    }

    fn blow_on(&mut self, slot: Slot, blow: &HardContact) -> Option<Fx> {
        let body = (slot != GROUND).then(|| self.world.body_at(slot))?;
        match body.kind() {
            BodyKind::Static => {
                let World {
                    kernel, physics, ..
                } = &mut *self.world;
                let gist =
                    PairLoads::new(kernel, &physics.pools, (blow.pair, slot), Some(blow)).gist();
                let bricks = kernel.body_at(slot).brick_count().min(BLOW_BRICKS);
                let bricks = bricks.min(kernel.limits().stress_bricks);
                (self.doubt(slot, &gist).is_some() && self.affords(bricks)).then_some(())?;
                let World {
                    kernel, physics, ..
                } = &mut *self.world;
                physics.loads.clear();
                PairLoads::new(kernel, &physics.pools, (blow.pair, slot), Some(blow))
                    .spread(|load| physics.loads.add(load));
            }
            BodyKind::Dynamic if body.is_crumb() => {
                let is_due = blow.impulse >= SLIGHTEST_CRUSH
                    && self.world.physics.blows.is_first_judgement(slot);
                (is_due && self.affords(0)).then_some(())?;
                let World {
                    kernel, physics, ..
                } = &mut *self.world;
                physics.loads.clear();
                for load in
                    PairLoads::new(kernel, &physics.pools, (blow.pair, slot), Some(blow)).gist()
                {
                    physics.loads.add(load);
                }
            }
            BodyKind::Dynamic => {
                let grams = self.world.physics.pools.inertias[slot].grams;
                let is_felt = blow.impulse * blow.felt() >= times_mass(SLIGHTEST_BLOW, grams);
                (is_felt && self.admits_moving(slot)).then_some(())?;
                self.world.gather_loads(slot, true);
                self.world
                    .physics
                    .loads
                    .list
                    .iter_mut()
                    .for_each(|load| load.force *= blow.felt());
            }
            _ => return None,
        }
        let verdict = self.judge(slot, true, VoxelBox::ALL);
        Some(self.condemn(slot, &verdict))
    }

    /// Whether a body that moved is large enough to crack, has not been judged yet, and fits the budget.
    fn admits_moving(&mut self, slot: Slot) -> bool {
        let body = self.world.body_at(slot);
        let (bricks, is_crumb) = (body.brick_count(), body.is_crumb());
        !is_crumb && self.world.physics.blows.is_first_judgement(slot) && self.affords(bricks)
    }

    /// The box round those of `loads` on a static body that need judging, if any do.
    fn doubt(&mut self, body: Slot, loads: &[Load]) -> Option<VoxelBox> {
        let (id, mut editor) = (self.world.body_at(body).id(), self.world.kernel.edit());
        let doubtful = loads
            .iter()
            .filter_map(|load| match editor.support(id, load) {
                Ok(Support::Doubtful(voxel)) => Some(VoxelBox::of_voxel(voxel)),
                _ => None,
            });
        doubtful.reduce(|one, other| one.union(&other))
    }

    /// Each awake body has its turn a few times a second, and so before it can fall asleep.
    fn moving_bodies(&mut self) {
        let period = u64::from(self.world.settings().tick_rate / JUDGEMENTS_A_SECOND);
        for index in 0..self.world.physics.moves.len() {
            let body = self.world.physics.moves[index].body;
            let turn = self.world.tick() + u64::from(self.world.body_at(body).id().number);
            if !turn.is_multiple_of(period) {
                continue;
            }
            self.press_on_static_bodies(body);
            if self.admits_moving(body) {
                self.world.gather_loads(body, false);
                let physics = &self.world.physics;
                if !physics.loads.list.is_empty()
                    || physics.pools.motions[body].spin.length() > Fx::ONE
                {
                    let verdict = self.judge(body, false, VoxelBox::ALL);
                    self.condemn(body, &verdict);
                }
            }
        }
    }

    /// Has what `body` rests on or hangs from judged soon, where its load may matter.
    fn press_on_static_bodies(&mut self, body: Slot) {
        let (mut side, mut end) = (None, None);
        loop {
            let World {
                kernel, physics, ..
            } = &*self.world;
            let pools = &physics.pools;
            let is_static =
                |other: Slot| other != GROUND && kernel.body_at(other).kind() == BodyKind::Static;
            let (other, loads) = if let Some(next) = pools.pairs.next_side(body, side) {
                let other = pools.pairs.opposite(*side.insert(next));
                (
                    other,
                    is_static(other)
                        .then(|| PairLoads::new(kernel, pools, (next.pair(), other), None).gist()),
                )
            } else if let Some(next) = kernel.next_joint_end(body, end) {
                let far = *end.insert(next) ^ 1;
                let other = Pools::joint_bodies(kernel, far / 2)[far as usize % 2];
                (
                    other,
                    is_static(other).then(|| Gist::from_iter(joint_load(kernel, pools, far))),
                )
            } else {
                return;
            };
            if let Some(area) = loads.and_then(|loads| self.doubt(other, &loads)) {
                self.world
                    .physics
                    .pools
                    .doubt(&mut self.world.kernel, other, &area);
            }
        }
    }

    fn static_bodies(&mut self) {
        loop {
            let (world, unjudged) = (&*self.world, &self.world.physics.pools.unjudged);
            let due = unjudged
                .bodies()
                .filter(|&body| unjudged.records[body].due <= world.tick());
            let Some(body) = due.min_by_key(|&body| unjudged.records[body].due) else {
                return;
            };
            if !self.affords(
                world
                    .body_at(body)
                    .brick_count()
                    .clamp(1, world.limits().stress_bricks),
            ) {
                return;
            }
            self.static_body(body);
        }
    }

    /// An overload first only creaks. Then it breaks, and the place is judged again until it holds.
    fn static_body(&mut self, body: Slot) {
        let mut record = self.world.physics.pools.unjudged.records[body];
        self.world.gather_loads(body, false);
        let is_static = self.world.body_at(body).kind() == BodyKind::Static;
        let verdict = if is_static {
            self.judge(body, false, record.areas[0])
        } else {
            Verdict::default()
        };
        let mut haste = COLLAPSES_A_SECOND;
        if verdict.failures.is_empty() {
            record.areas.rotate_left(1);
            (record.areas[3], record.warned) = (VoxelBox::default(), 0);
        } else if core::mem::replace(&mut record.warned, 1) == 0 {
            haste = haste.min(JUDGEMENTS_A_SECOND.saturating_mul(verdict.ratio.floor_int() as u32));
        } else {
            self.condemn(body, &verdict);
        }
        let (pools, journal) = (&mut self.world.physics.pools, self.world.kernel.journal());
        record.due = pools.tick_after(haste);
        if record.areas[0].is_empty() {
            pools.unjudged.remove(journal, body);
        } else {
            pools.unjudged.set(journal, body, record);
        }
    }
}
