//! How much work an island gets.
//!
//! One Gauss-Seidel sweep passes a load on at about the ratio of the masses, and leaves an impact
//! lopsided. Rather than bend the masses or damp the result, such islands are iterated until they
//! converge, within a budget. Every impulse stays equal and opposite, so stopping early can cost
//! accuracy but never momentum.

use bytemuck::{Pod, Zeroable};
use rubblestep_core::Fx;

use super::body::weights;
use crate::physics::int::{UNIT, UNIT_BITS, narrow, shr};
use crate::physics::tuning::{
    BODIES_WORTH_BANDS, EASY_MASS_RATIO, EASY_WORK, FEW_BODIES, IMPACT_SWEEPS, LARGEST_STACK,
    LEAST_ITERATIONS, LOADED_PUSH_OUT, MOST_ITERATIONS, PUSH_OUT, REDUCTION, STIFF_WORK, Softness,
    TUMBLING_WORK,
};

/// What an island holds, as far as that makes it hard to solve.
#[derive(Clone, Copy, Default)]
pub(in crate::physics) struct Difficulty {
    pub bodies: u32,
    pub points: u32,
    pub joints: u32,
    /// In grams.
    heaviest: u64,
    total: u64,
    /// The lightest body, and the lightest between joints; in grams, and inverted so that 0 is none.
    lightest: [u64; 2],
    /// The most times its own weight that a body between joints bore in the last tick.
    joint_load: u64,
    /// Whether some bodies are about to strike each other.
    pub has_impact: bool,
    /// Whether some move quickly against each other.
    pub has_sliding: bool,
}

/// All zeros for the plain soft step, with which many islands can be solved side by side.
#[derive(Clone, Copy, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(in crate::physics) struct Effort {
    /// Contacts are made stiff enough to bear this mass, in grams.
    pub load: u64,
    /// The most iterations of one solve.
    pub iterations: u16,
    /// A solve ends once its changes are down to 1 in this many of the first.
    pub reduction: u16,
    /// Each sub-step is halved this many times.
    pub halvings: u16,
    /// Contact impulses have this many fewer fraction bits, so that a heavy body's fit.
    pub coarseness: u16,
    /// Into how many bands its bodies are divided, less one.
    pub borders: u32,
    /// 1 if it has joints or unlike masses.
    pub is_stiff: u32,
}

impl Difficulty {
    /// A body between joints comes with the greatest `force` that one bore in the last tick.
    #[inline]
    pub fn add_body(&mut self, grams: u64, force: Option<Fx>) {
        (self.bodies, self.total) = (self.bodies + 1, self.total.saturating_add(grams));
        self.heaviest = self.heaviest.max(grams);
        self.lightest[0] = self.lightest[0].max(!grams);
        if let Some(force) = force {
            self.lightest[1] = self.lightest[1].max(!grams);
            // A force over 0.098 is the grams that weigh as much.
            self.joint_load = self
                .joint_load
                .max(force.floor_int().max(0) as u64 * 10 / grams);
        }
    }

    /// Its budget of work is halved `thrift` times.
    pub fn effort(&self, thrift: u32) -> Effort {
        let [ratio, joint_ratio] = self.lightest.map(|least| self.heaviest / !least);
        let is_stiff = ratio > EASY_MASS_RATIO || self.joints > 0;
        // Even tiny errors make a stack creep, and at rest a solve converges at once.
        let is_stack = (2..=LARGEST_STACK).contains(&self.bodies) && !self.has_sliding;
        // Each border leaves more pairs to one thread, so there are fewer than bodies would fill.
        let fourfolds = (self.bodies * 4 / BODIES_WORTH_BANDS).max(1).ilog2() / 2;
        let borders = (1 << fourfolds.min(3)) - 1;
        if !(is_stiff || is_stack || self.has_impact) {
            return Effort {
                borders,
                ..Effort::default()
            };
        }
        let size = self.points + 4 * self.joints + 1;
        let tumbles = self.has_sliding && self.joints == 0 && self.bodies > FEW_BODIES;
        let work = match (is_stiff || is_stack, tumbles) {
            (true, false) => STIFF_WORK,
            (true, true) => STIFF_WORK.min(TUMBLING_WORK / size),
            (false, _) => EASY_WORK / size,
        } >> thrift;
        // A taut chain hums at a frequency that grows with the root of its load over a link's
        // weight, and the sub-steps must resolve that.
        let tension = joint_ratio.max(self.joint_load).max(1);
        let humming = (tension.ilog2() / 2).saturating_sub(1);
        // A weight's impulse in one sub-step, counted in the lightest body's mass, must fit 32 bits.
        let halvings = humming.max(ratio.max(1).ilog2().saturating_sub(11)).min(4);
        let halvings = halvings.min(((STIFF_WORK >> thrift) / 8 / size).max(1).ilog2());
        let coarseness = ratio.max(1).ilog2().saturating_sub(2 + halvings).min(8);
        Effort {
            // A slender stack would buckle on springs that were tuned to one of its bodies.
            load: (self.heaviest / EASY_MASS_RATIO)
                .max(self.total / 4 * u64::from(is_stack && ratio <= EASY_MASS_RATIO)),
            iterations: match work / (size << halvings) {
                ..LEAST_ITERATIONS => IMPACT_SWEEPS[usize::from(is_stiff)],
                more => more.min(MOST_ITERATIONS),
            } as u16,
            // One or two bodies converge quickly, and a lopsided bounce is easily seen. At rest, what is
            // left over would build up into swaying.
            reduction: REDUCTION[usize::from(self.bodies <= 2 || is_stack && !self.has_impact)],
            halvings: halvings as u16,
            coarseness: coarseness as u16 * u16::from(self.has_impact),
            borders,
            is_stiff: is_stiff.into(),
        }
    }
}

impl Effort {
    #[inline]
    pub fn is_plain(&self) -> bool {
        self.iterations == 0
    }

    /// The mass that a contact's impulses are counted in, if its lighter body has `grams`. They are
    /// stored as those of an undivided sub-step.
    #[inline]
    pub fn impulse_unit(&self, grams: u64) -> u64 {
        grams << (self.coarseness + self.halvings)
    }

    /// The spring of a contact whose lighter body has `grams`: its rate and firmness with 16 and 30
    /// fraction bits, and the fastest that it pushes overlap out.
    #[inline]
    pub fn spring(&self, softness: Softness, grams: u64, is_buried: bool) -> [i32; 3] {
        let mut spring = [
            narrow(softness.rate, 16),
            UNIT - narrow(softness.firmness, UNIT_BITS),
            PUSH_OUT,
        ];
        // A buried body is eased out, and bears nothing.
        if self.load > grams && !is_buried {
            // Tuned to the lighter body, it would let a heavy load press that into its support.
            let share = weights([grams, self.load]).1[1];
            // Correcting positions faster than the iterations pass a load on would set it ringing.
            let reach = (share * i64::from(self.iterations).pow(2) / 32).clamp(UNIT / 16, UNIT);
            spring = [
                shr(spring[0] * reach, UNIT_BITS),
                shr(shr(spring[1] * share, UNIT_BITS) * reach, UNIT_BITS),
                // At full speed, so stiff a spring would shoot a wedged body out.
                shr(PUSH_OUT * share, UNIT_BITS).max(LOADED_PUSH_OUT),
            ];
        }
        [spring[0], UNIT - spring[1], spring[2]].map(|part| part as i32)
    }

    /// Whether its budget is enough for accelerating the iterations to pay.
    #[inline]
    pub fn converges(&self) -> bool {
        u32::from(self.iterations) >= LEAST_ITERATIONS
    }
}
