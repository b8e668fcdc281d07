//! Sleep: an island that has come to rest is left out of ticks until something disturbs it.

use rubblestep_core::Vec3;
use rubblestep_core::store::{Journal, Slot};

use super::integrate::BodyMove;
use super::step::StepContext;
use super::{AWAKE, MotionRecord, Pools};

impl Pools<'_> {
    /// Makes a body take part in ticks, or stop doing so.
    pub fn set_awake(&mut self, journal: &mut Journal<'_>, body: Slot, awake: bool) {
        let motion = &self.motions[body];
        let was_awake = motion.is(MotionRecord::AWAKE);
        if was_awake == awake && motion.quiet_ticks == 0 {
            return;
        }
        let motion = self.motions.write(journal, body);
        motion.set(MotionRecord::AWAKE, awake);
        motion.quiet_ticks = 0;
        match (was_awake, awake) {
            (false, true) => self.awake.push(journal, AWAKE, body),
            (true, false) => self.awake.remove(journal, AWAKE, body),
            _ => {}
        }
    }

    /// Wakes `body` if physics moves it.
    pub fn wake(&mut self, journal: &mut Journal<'_>, body: Slot) {
        if self.inertias[body].is_dynamic() {
            self.set_awake(journal, body, true);
        }
    }

    /// Wakes a sleeper, but leaves the count of quiet ticks of a body that is awake.
    pub(super) fn wake_if_asleep(&mut self, journal: &mut Journal<'_>, body: Slot) {
        if !self.motions[body].is(MotionRecord::AWAKE) {
            self.wake(journal, body);
        }
    }
}

/// Wakes the sleepers that a moving kinematic body touches or is joined to.
pub(super) fn wake_around_kinematic_bodies(step: &mut StepContext<'_, '_, '_>, awake: &[Slot]) {
    let (pools, mut last) = (&mut *step.pools, None);
    for &body in awake {
        if pools.inertias[body].is_dynamic() {
            continue;
        }
        while let Some(side) = pools.pairs.next_side(body, last.take()) {
            if pools.pairs.table[side.pair()].point_count() > 0 {
                pools.wake_if_asleep(step.kernel.journal(), pools.pairs.opposite(side));
            }
            last = Some(side);
        }
        pools.wake_joints_of(step.kernel, body);
    }
}

/// An island sleeps once all of its bodies have been quiet for half a second.
pub(super) fn put_quiet_islands_to_sleep(step: &mut StepContext<'_, '_, '_>, moves: &[BodyMove]) {
    let (pools, journal) = (&mut *step.pools, step.kernel.journal());
    let allowed = pools.settings[0].settings().sleep;
    for island in moves.chunk_by(|one, other| one.island == other.island) {
        let quiet = |it: &BodyMove| {
            2 * u32::from(pools.motions[it.body].quiet_ticks) >= step.time.tick_rate
        };
        if allowed && island[0].driven == 0 && island.iter().all(quiet) {
            for it in island {
                pools.set_awake(journal, it.body, false);
                let motion = pools.motions.write(journal, it.body);
                (motion.velocity, motion.spin) = (Vec3::ZERO, Vec3::ZERO);
            }
        }
    }
}
