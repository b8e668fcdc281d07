//! Volumes that tell what enters and leaves them.

use rubblestep::Error;
use rubblestep::gameplay::{Trigger, TriggerEvent};

use crate::kernel::read_world;
use crate::pointer::list;
use crate::sized::{give_sized, input_sized};
use crate::{RubbleFilter, RubbleId, RubbleKernel, RubbleStatus, RubbleVolume};

/// How many bodies a trigger keeps track of.
pub const RUBBLE_TRIGGER_BODIES: usize = 32;

/// A volume that notices kinematic and dynamic bodies. Start it from zeros, set the first three
/// fields, and keep it in your own state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct RubbleTrigger {
    /// The size of this struct.
    pub struct_size: u32,
    /// Where. It may be moved at any time.
    pub volume: RubbleVolume,
    /// Which bodies it notices.
    pub filter: RubbleFilter,
    /// How many more bodies are in it than it has room for. They enter as others leave.
    pub waiting: u32,
    /// How many of `inside` are in use.
    pub count: u32,
    /// The bodies in it, in the order in which they came.
    pub inside: [RubbleId; RUBBLE_TRIGGER_BODIES],
}

/// A change in what a trigger holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct RubbleTriggerEvent {
    /// The body, which may be no more if it left.
    pub body: RubbleId,
    /// Whether it entered rather than left.
    pub entered: bool,
}

/// Lists what has left since the last call, and then what has entered. There are at most twice
/// `RUBBLE_TRIGGER_BODIES`. If they do not fit, the trigger is left as it was.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_trigger_update(
    kernel: *const RubbleKernel,
    trigger: *mut RubbleTrigger,
    events: *mut RubbleTriggerEvent,
    capacity: usize,
    count: *mut usize,
) -> RubbleStatus {
    read_world(kernel, |world| {
        let mut given = input_sized(trigger)?;
        let inside = given
            .inside
            .get(..given.count as usize)
            .ok_or(Error::Invalid("count"))?;
        let inside = inside.iter().map(|&id| id.into());
        let mut own = Trigger::<RUBBLE_TRIGGER_BODIES>::holding(given.volume.checked()?, inside);
        own.filter = given.filter.into();
        let (mut told, mut len) = (
            [RubbleTriggerEvent::default(); 2 * RUBBLE_TRIGGER_BODIES],
            0,
        );
        given.waiting = own.update(world, |event| {
            if let TriggerEvent::Entered(body) | TriggerEvent::Left(body) = event {
                let (body, entered) = (body.into(), event == TriggerEvent::Entered(body));
                (told[len], len) = (RubbleTriggerEvent { body, entered }, len + 1);
            }
        })? as u32;
        list(told.into_iter().take(len), events, capacity, count)?;
        given.count = own.inside().len() as u32;
        given.inside =
            core::array::from_fn(|n| own.inside().get(n).copied().unwrap_or_default().into());
        give_sized(trigger, || Ok(given))
    })
}
