//! Structs that later releases may lengthen. Each starts with the size that the caller gave it.

use core::mem::{MaybeUninit, offset_of};

use crate::pointer::input;
use crate::status::Outcome;
use crate::*;

pub(crate) trait Growable: Sized {
    const SIZE: u32 = size_of::<Self>() as u32;
    /// Its size in the first release. Fields that a caller's struct lacks are read as zeros.
    const FIRST_SIZE: u32;
}

macro_rules! growable {
    ($($name:ident $(from $added:ident)?),*) => {$(
        impl Growable for $name {
            const FIRST_SIZE: u32 = [$(offset_of!(Self, $added) as u32,)? Self::SIZE][0];
        }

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
    RubbleConfig from identity,
    RubbleDamageLog,
    RubbleEvent from ratio,
    RubbleFeedReport,
    RubbleFire,
    RubbleGame from identified,
    RubbleHitOptions from rubble,
    RubbleHitReport,
    RubbleJointDef,
    RubbleJointState,
    RubbleLimits from stress_bricks,
    RubbleLink,
    RubbleLoading,
    RubbleMaterial from tag,
    RubbleMotion,
    RubbleRecorder,
    RubbleRigidCharacter,
    RubbleRoomState,
    RubbleSettings,
    RubbleStepReport from judged_bricks,
    RubbleStressReport,
    RubbleTotals,
    RubbleTrigger,
    RubbleVehicle
);

/// Gives the caller's size.
pub(crate) unsafe fn check_size<T: Growable>(pointer: *const T) -> Outcome<usize> {
    input(pointer.cast::<[T; 0]>())?;
    match pointer.cast::<u32>().read() {
        size if size == T::SIZE || size == T::FIRST_SIZE => Ok(size as usize),
        _ => Err(RubbleStatus::StructSize.into()),
    }
}

pub(crate) unsafe fn input_sized<T: Growable>(pointer: *const T) -> Outcome<T> {
    let (size, mut whole) = (check_size(pointer)?, MaybeUninit::<T>::zeroed());
    whole
        .as_mut_ptr()
        .cast::<u8>()
        .copy_from(pointer.cast(), size);
    Ok(whole.assume_init())
}

/// Checks `pointer`, and only then does `work` and stores as much of its result as the caller has room for.
pub(crate) unsafe fn give_sized<T: Growable>(
    pointer: *mut T,
    work: impl FnOnce() -> Outcome<T>,
) -> Outcome {
    let (size, whole) = (check_size(pointer)?, work()?);
    pointer
        .cast::<u8>()
        .copy_from((&raw const whole).cast(), size);
    pointer.cast::<u32>().write(size as u32);
    Ok(())
}
