//! How the edits that a step or a blast makes can be watched.

use rubblestep_core::{Editor, Error};

use super::World;
use crate::gameplay::DamageCause;

pub(crate) trait Watcher {
    /// Runs `work`, which is one transaction.
    fn edit<T>(
        &mut self,
        world: &mut World<'_>,
        cause: DamageCause,
        work: impl FnOnce(&mut Editor<'_, '_>) -> Result<T, Error>,
    ) -> Result<T, Error>;
}

/// Nobody watches, which costs nothing.
impl Watcher for () {
    #[inline(always)]
    fn edit<T>(
        &mut self,
        world: &mut World<'_>,
        _: DamageCause,
        work: impl FnOnce(&mut Editor<'_, '_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        work(&mut world.edit())
    }
}
