//! Volumes that tell what enters and leaves them.

use rubblestep_core::{BodyId, BodyKind, BodyRef, Error, Volume};
use serde::{Deserialize, Serialize};

use crate::query::overlaps;
use crate::{Filter, World};

/// A change in what a trigger holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum TriggerEvent {
    /// A body came in, or broke off inside.
    Entered(BodyId),
    /// A body went out, or is no more.
    Left(BodyId),
}

/// A volume that keeps track of up to `N` kinematic and dynamic bodies in it, asleep or not.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[doc(alias = "sensor")]
pub struct Trigger<const N: usize = 16> {
    /// Where. It may be moved at any time.
    pub volume: Volume,
    /// Which bodies it notices.
    pub filter: Filter,
    inside: heapless::Vec<BodyId, N>,
}

impl<const N: usize> Trigger<N> {
    /// An empty trigger that notices every layer.
    pub const fn new(volume: Volume) -> Self {
        Self {
            volume,
            filter: Filter::ALL,
            inside: heapless::Vec::new(),
        }
    }

    /// The same for a caller in C, which keeps the list itself.
    #[doc(hidden)]
    pub fn holding(volume: Volume, inside: impl IntoIterator<Item = BodyId>) -> Self {
        Self {
            inside: inside.into_iter().take(N).collect(),
            ..Self::new(volume)
        }
    }

    /// The bodies in it, in the order in which they came.
    pub fn inside(&self) -> &[BodyId] {
        &self.inside
    }

    /// Tells of what has left since the last call, and then of what has entered, lowest id first.
    /// Gives how many more are waiting for room; they enter as others leave.
    pub fn update(
        &mut self,
        world: &World<'_>,
        mut tell: impl FnMut(TriggerEvent),
    ) -> Result<usize, Error> {
        let notices =
            |body: BodyRef<'_>| body.kind() != BodyKind::Static && world.accepts(self.filter, body);
        let is_new = |body: BodyRef<'_>| notices(body) && !self.inside.contains(&body.id());
        let mut newcomers = [BodyId::default(); N];
        let count = world.overlap_where(&self.volume, &is_new, &mut newcomers)?;
        self.inside.retain(|&id| {
            let stays = world
                .body(id)
                .is_some_and(|body| notices(body) && overlaps(body, &self.volume));
            if !stays {
                tell(TriggerEvent::Left(id));
            }
            stays
        });
        let admitted = &newcomers[..count.min(N - self.inside.len())];
        self.inside.extend(admitted.iter().copied());
        for &body in admitted {
            tell(TriggerEvent::Entered(body));
        }
        Ok(count - admitted.len())
    }
}
