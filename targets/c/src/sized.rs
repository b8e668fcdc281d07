//! Structs that later releases may lengthen. Each starts with the size that the caller gave it.

use crate::pointer::{give, input};
use crate::status::Outcome;
use crate::*;

pub(crate) trait Growable: Sized {
    const SIZE: u32 = size_of::<Self>() as u32;
}

macro_rules! growable {
    ($($name:ident),*) => {$(
        impl Growable for $name {}

        /// Zeros, with `struct_size` set.
        impl Default for $name {
            fn default() -> Self {
                // SAFETY: C must be able to start any of these from zeros.
                Self { struct_size: Self::SIZE, ..unsafe { core::mem::zeroed() } }
            }
        }
    )*};
}
growable!(
    RubbleBody,
    RubbleBodyDef,
    RubbleCharacter,
    RubbleConfig,
    RubbleEvent,
    RubbleGame,
    RubbleHitOptions,
    RubbleHitReport,
    RubbleJointDef,
    RubbleJointState,
    RubbleLimits,
    RubbleLink,
    RubbleMaterial,
    RubbleMotion,
    RubbleRecorder,
    RubbleRoomState,
    RubbleSettings,
    RubbleStepReport,
    RubbleTotals
);

/// Each struct has had only one size so far.
pub(crate) unsafe fn check_size<T: Growable>(pointer: *const T) -> Outcome {
    input(pointer.cast::<[T; 0]>())?;
    match pointer.cast::<u32>().read() {
        size if size == T::SIZE => Ok(()),
        _ => Err(RubbleStatus::StructSize.into()),
    }
}

pub(crate) unsafe fn input_sized<'a, T: Growable>(pointer: *const T) -> Outcome<&'a T> {
    check_size(pointer).and_then(|()| input(pointer))
}

pub(crate) unsafe fn give_sized<T: Growable>(
    pointer: *mut T,
    work: impl FnOnce() -> Outcome<T>,
) -> Outcome {
    check_size(pointer).and_then(|()| give(pointer, work))
}
