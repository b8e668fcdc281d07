//! Sleep: an island that has come to rest is left out of ticks until something disturbs it.

use rubblestep_core::store::{Journal, Slot};
use rubblestep_core::{Fx, Vec3};

use super::int::{LENGTH_BITS, UNIT_BITS, V, narrow};
use super::integrate::BodyMove;
use super::step::{StepContext, StepView};
use super::tuning::{CRUMB_LEEWAY, CRUMB_SHARE, SLEEP_SPEED, STILL_SPEED, TREMBLE_SPEED, TimeStep};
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
    pub fn wake_if_asleep(&mut self, journal: &mut Journal<'_>, body: Slot) {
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

/// Counts each body's quiet ticks. An island stops once all of its bodies have had half a second.
pub(super) fn stop_quiet_islands(
    StepView { pools, time, .. }: StepView<'_>,
    moves: &mut [BodyMove],
) {
    let allowed = pools.settings[0].settings().sleep;
    for island in moves.chunk_by_mut(|one, other| one.island == other.island) {
        let masses = island
            .iter()
            .map(|it| pools.inertias[it.body].grams / CRUMB_SHARE);
        let (crumb, mut quietest) = (masses.fold(0, u64::saturating_add), u16::MAX);
        for it in &mut *island {
            let inertia = &pools.inertias[it.body];
            let leeway = if inertia.grams < crumb {
                CRUMB_LEEWAY
            } else {
                1
            };
            (it.smoothed_velocity, it.quiet_ticks) =
                rest_after(&pools.motions[it.body], it, inertia.radius, leeway, time);
            quietest = quietest.min(it.quiet_ticks);
        }
        if allowed && island[0].driven == 0 && 2 * u32::from(quietest) >= time.tick_rate {
            for it in island {
                (it.velocity, it.spin, it.sleeps) = (Vec3::ZERO, Vec3::ZERO, 1);
            }
        }
    }
}

/// A body's smoothed velocity and count of quiet ticks after a move.
///
/// Being pushed out of an overlap moves a body but leaves it no velocity, so this goes by how far
/// it shifted and turned. That is smoothed, so that trembling on the spot counts as rest. A slow
/// body is not at rest while it keeps or gains speed: it may be gliding, or starting to topple.
fn rest_after(
    motion: &MotionRecord,
    it: &BodyMove,
    radius: Fx,
    leeway: i64,
    time: &TimeStep,
) -> ([[i32; 3]; 2], u16) {
    /// Fraction bits of speeds. The squares of slow ones fit.
    const BITS: u32 = 24;
    let squared = |[centre, rim]: [V; 2]| centre.wide_dot(centre) + rim.wide_dot(rim);
    let square_of = |speed: Fx, leeway: i64| (narrow(speed, BITS) * leeway).pow(2);
    let rate = i64::from(time.tick_rate);
    let [shift, turn, velocity, spin] =
        [it.shift, it.turn * radius, it.velocity, it.spin * radius].map(|part| V::new(part, BITS));
    let now = [shift, turn].map(|half| V(half.0.map(|part| part * rate)));
    let tremble = narrow(TREMBLE_SPEED, BITS) * leeway * leeway;
    let is_fast = |speeds: [V; 2]| {
        speeds[0].widest().max(speeds[1].widest()) > tremble || squared(speeds) > tremble * tremble
    };
    if is_fast(now) || is_fast([velocity, spin]) {
        return Default::default();
    }
    // A damaged file may hold any speed.
    let finer = |part: i32| (i64::from(part) << (BITS - LENGTH_BITS)).clamp(-1 << 28, 1 << 28);
    let old = motion.smoothed_velocity.map(|half| V(half.map(finer)));
    let share = narrow(time.tick, UNIT_BITS) * 4;
    let new = [0, 1].map(|half| old[half] + (now[half] - old[half]).scaled(share));
    let (speed, before) = (squared(new), squared(old));
    let slowing = speed < before - before / 256
        || speed.min(squared([velocity, spin])) < square_of(STILL_SPEED, leeway);
    let quiet = if speed < square_of(SLEEP_SPEED, leeway) {
        motion.quiet_ticks.saturating_add(slowing.into())
    } else {
        0
    };
    (new.map(|half| half.shr(BITS - LENGTH_BITS).stored()), quiet)
}
