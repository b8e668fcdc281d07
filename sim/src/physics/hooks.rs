//! What physics does for stress. It is called through pointers, which a world is given only if it
//! has room for stress, so that other programs link none of it.

use rubblestep_core::store::Slot;
use rubblestep_core::{Kernel, VoxelBox};

use super::blows::Blows;
use super::integrate::BodyMove;
use super::solver::SolvedPair;
use super::tuning::TimeStep;
use super::{Physics, Pools};

pub(crate) struct StressHooks {
    pub doubt: fn(&mut Pools<'_>, &mut Kernel<'_>, Slot, &VoxelBox),
    pub(super) offer_blow: fn(&SolvedPair<'_>, &mut Blows<'_>, u16),
    pub(super) note_velocities: fn(&mut Blows<'_>, &Pools<'_>, &TimeStep, &[BodyMove]),
}

impl StressHooks {
    pub const ALL: &'static Self = &Self {
        doubt: |pools, kernel, body, area| pools.doubt(kernel, body, area),
        offer_blow: |pair, blows, coarseness| pair.offer_blow(blows, coarseness),
        note_velocities: |blows, pools, time, moves| blows.note_velocities(pools, time, moves),
    };
}

impl Physics<'_> {
    /// The hooks, while `collapse` is on.
    #[inline]
    pub fn collapsing(&self) -> Option<&'static StressHooks> {
        self.stress.filter(|_| self.pools.settings[0].collapses())
    }
}
