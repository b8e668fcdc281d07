//! Iterates one solve until it converges.
//!
//! Gauss-Seidel sweeps are accelerated by Nesterov's method: after each, the impulses are carried
//! on by a growing share of their last step. A mass ratio R then takes about √R iterations rather
//! than R. Joints are solved exactly before each sweep, so they need no momentum of their own.

use super::Solver;
use super::body::BodyState;
use super::contact::PointConstraint;
use super::stage::{Contacts, Stage};
use crate::physics::int::{LENGTH_BITS, UNIT, narrow};
use crate::physics::lanes::{Lanes, Products};
use crate::physics::tuning::{STALLED_ITERATIONS, STALLED_RESTARTS, TOLERANCE, TimeStep};

/// What a sweep changed. The sum is exact, so it does not depend on the order of the lanes.
#[derive(Clone, Copy, Default)]
pub(super) struct Residual {
    /// The change times the whole step since the last sweep. Below 0, that step has overshot.
    along_step: i64,
    largest: i32,
}

impl Residual {
    pub fn and(self, other: Self) -> Self {
        Self {
            along_step: self.along_step.wrapping_add(other.along_step),
            largest: self.largest.max(other.largest),
        }
    }

    #[inline(always)]
    pub fn add<L: Lanes>(&mut self, points: &[PointConstraint<L>]) {
        /// Keeps the sum within 64 bits, for as many points as are ever iterated.
        const MOST: i32 = 1 << 24;
        let (mut along_step, mut largest) = (L::zero().times(L::zero()), L::zero());
        for point in points {
            let ([a, b, c], [x, y, z]) = (point.impulses, point.iterate);
            if ((a ^ x) | (b ^ y) | (c ^ z)).is_zero() {
                continue;
            }
            for row in 0..3 {
                let change = point.impulses[row] - point.iterate[row];
                let step = point.impulses[row] - point.swept[row];
                along_step =
                    along_step + change.within(-MOST, MOST).times(step.within(-MOST, MOST));
                largest = largest.max(change.abs());
            }
        }
        self.along_step = self.along_step.wrapping_add(along_step.total());
        self.largest = largest
            .words()
            .iter()
            .fold(self.largest, |most, &own| most.max(own));
    }
}

/// The iterations since momentum was last dropped.
struct Streak {
    len: i32,
    least_change: i32,
}

impl Streak {
    const NEW: Self = Self {
        len: 0,
        least_change: i32::MAX,
    };

    /// The share of the last step to carry on by, with 30 fraction bits. It starts again from 0 after
    /// an overshoot, and when the changes grow, which friction can make them do.
    fn momentum(&mut self, residual: &Residual) -> i32 {
        if residual.along_step <= 0 || residual.largest / 2 > self.least_change {
            *self = Self::NEW;
        }
        (self.len, self.least_change) = (self.len + 1, self.least_change.min(residual.largest));
        (self.len - 1) * (UNIT as i32 / (self.len + 1))
    }
}

/// Tells when a solve goes round in circles, as friction and rounding can make it do. One that is
/// only slow keeps its momentum.
struct Stall {
    least_change: i32,
    /// Both since the changes last fell.
    iterations: u32,
    restarts: u32,
}

impl Stall {
    const fn after(least_change: i32) -> Self {
        Self {
            least_change,
            iterations: 0,
            restarts: 0,
        }
    }

    fn is_reached(&mut self, change: i32, restarts: bool) -> bool {
        self.iterations += 1;
        self.restarts += u32::from(restarts);
        if change < self.least_change - self.least_change / 16 {
            *self = Self::after(change);
        }
        self.iterations >= STALLED_ITERATIONS && self.restarts >= STALLED_RESTARTS
    }
}

impl Solver<'_> {
    /// `sweep` is `Push` or `Relax`.
    pub(super) fn converge(&mut self, contacts: &Contacts<'_>, time: &TimeStep, sweep: Stage) {
        let (effort, biased) = (self.group.effort, sweep == Stage::Push);
        if !effort.converges() {
            // An impact must pass down a whole heap, or its bodies are driven into each other.
            for _ in 0..if biased { effort.iterations.max(1) } else { 1 } {
                self.joints.solve(self.states, time, biased);
                self.run(contacts, &[sweep]);
            }
            return;
        }
        self.run(contacts, &[Stage::Extrapolate { momentum: 0 }]);
        let (mut tolerance, mut streak, mut stall) = (None, Streak::NEW, Stall::after(i32::MAX));
        for left in (0..effort.iterations).rev() {
            let joints = self.joints.solve(self.states, time, biased) >> effort.coarseness;
            let residual = self.run(contacts, &[sweep, Stage::MeasureResidual]);
            let change = residual.largest.max(joints);
            if change <= *tolerance.get_or_insert_with(|| self.tolerance(change, time)) || left == 0
            {
                return;
            }
            let momentum = streak.momentum(&residual);
            if stall.is_reached(change, momentum == 0 && residual.largest > joints) {
                return;
            }
            let stages = [Stage::Extrapolate { momentum }, Stage::WarmStart];
            // Velocities are rebuilt from the impulses, since a heavy body's share of each small
            // change would round to nothing. Among like masses, only impulses that move on need that.
            let rebuilds = momentum != 0 || effort.is_stiff != 0;
            if rebuilds {
                self.states[1..]
                    .iter_mut()
                    .for_each(BodyState::forget_contacts);
            }
            self.run(contacts, &stages[..1 + usize::from(rebuilds)]);
        }
    }

    /// The largest change of an impulse that counts as none, in a solve that starts with `first`.
    fn tolerance(&self, first: i32, time: &TimeStep) -> i32 {
        let most = (narrow(time.weight, LENGTH_BITS) as i32 / 2).max(TOLERANCE);
        let [least, most] = [TOLERANCE, most].map(|it| (it >> self.group.effort.coarseness).max(2));
        (first / i32::from(self.group.effort.reduction)).clamp(least, most)
    }
}
