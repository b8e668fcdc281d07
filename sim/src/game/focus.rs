//! What a peer predicts when it cannot afford to predict everything.

use rubblestep_core::{Fx, Vec3};

use super::{Game, Play};
use crate::net::{Effect, Replica, Step};
use crate::physics::Region;

/// Where a peer's player is looking, and how much the peer may predict in one update. See
/// [`Room::set_focus`](crate::net::Room::set_focus).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
#[doc(alias("prediction culling", "prediction area"))]
pub struct Focus {
    /// A point in the world.
    pub centre: Vec3,
    /// In whole voxels. Once the world is over the budget, no body farther away is predicted.
    pub radius: Fx,
    /// The most bodies times ticks to predict: 1,000 pays for 100 bodies ten ticks ahead.
    pub budget: u32,
}

impl Focus {
    /// With a budget of 1,000.
    pub const fn new(centre: Vec3, radius: Fx) -> Self {
        Self {
            centre,
            radius,
            budget: 1000,
        }
    }
}

impl<G: Game> Play<'_, G> {
    /// Plays one of that many predicted `ticks`, and says whether any body was left out.
    pub(crate) fn tick_in_focus(
        &mut self,
        focus: &Focus,
        ticks: u32,
        effects: &mut dyn FnMut(Effect<G::Event>),
    ) -> bool {
        let region = Region::new(focus.centre, focus.radius, focus.budget, ticks);
        self.world_mut().physics.region = Some(region);
        self.apply(Step::Tick, effects);
        (self.world_mut().physics.region.take()).is_some_and(|it| it.has_held)
    }
}
