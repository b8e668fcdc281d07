//! SIMD: integers side by side, so that one source gives the portable path and the vector paths.
//!
//! Every operation works on each lane alone and wraps. So the same lanes give the same bits,
//! however many of them a CPU takes at a time. The portable path is simply one lane wide.

#![allow(
    unsafe_code,
    reason = "vector instructions, which only this module uses"
)]

#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
#[path = "avx2.rs"]
mod native;
#[cfg(all(
    target_arch = "aarch64",
    target_feature = "neon",
    target_endian = "little"
))]
#[path = "neon.rs"]
mod native;
#[cfg(not(any(
    all(target_arch = "x86_64", target_feature = "sse2"),
    all(
        target_arch = "aarch64",
        target_feature = "neon",
        target_endian = "little"
    )
)))]
#[path = "none.rs"]
mod native;

mod maths;
mod portable;
#[cfg(test)]
mod tests;

use core::ops::{Add, BitAnd, BitOr, BitXor, Mul, Shl, Shr, Sub};

use bytemuck::Pod;

pub(super) use maths::{cross, dot, inverse, inverse_root, transform};
pub(super) use portable::One;

/// The most lanes that this target can have.
pub(super) const WIDEST: usize = native::WIDTH;

/// Exact products of [`Lanes`], and their sums.
pub(super) trait Products<L>: Copy + Add<Output = Self> + Sub<Output = Self> {
    /// Drops 1 to 32 fraction bits, rounding halves away from zero so that left and right agree.
    fn round(self, bits: u32) -> L;
    /// Rounds halves up, which is quicker. It is for what a mirror leaves alone, such as a gap.
    fn round_up(self, bits: u32) -> L;
    /// The sum of all lanes.
    fn total(self) -> i64;
}

/// 32-bit integers. A mask is one whose lanes are each 0 or −1.
///
/// Code that uses them must be inlined into [`Task::run`], or it falls back to a call for each
/// instruction. So it has `#[inline(always)]`, and loops where other code would have closures.
pub(super) trait Lanes:
    Pod
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
    const WIDTH: usize = size_of::<Self>() / size_of::<i32>();
    type Wide: Products<Self>;

    fn splat(value: i32) -> Self;
    /// The first, second, third and fourth words of each lane's `row`.
    fn gather<'r>(row: impl Fn(usize) -> &'r [i32; 4]) -> [Self; 4];
    /// The reverse of [`gather`](Self::gather).
    fn scatter(columns: [Self; 4], put: impl FnMut(usize, [i32; 4]));
    fn times(self, other: Self) -> Self::Wide;
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    fn abs(self) -> Self;
    /// The mask of the lanes that are greater.
    fn above(self, other: Self) -> Self;
    fn equals(self, other: Self) -> Self;
    /// For a mask.
    fn select(self, set: Self, clear: Self) -> Self;
    /// One bit for each lane of a mask.
    fn bits(self) -> u32;
    /// Shifts each lane by its own count, from 0 to 31.
    fn shl_each(self, bits: Self) -> Self;
    fn shr_each(self, bits: Self) -> Self;
    /// For lanes above zero.
    fn leading_zeros(self) -> Self;

    #[inline(always)]
    fn zero() -> Self {
        Self::splat(0)
    }

    #[inline(always)]
    fn load(words: &[i32]) -> Self {
        bytemuck::pod_read_unaligned(bytemuck::cast_slice(&words[..Self::WIDTH]))
    }

    #[inline(always)]
    fn store(self, words: &mut [i32]) {
        words[..Self::WIDTH].copy_from_slice(self.words());
    }

    #[inline(always)]
    fn words(&self) -> &[i32] {
        bytemuck::cast_slice(core::slice::from_ref(self))
    }

    #[inline(always)]
    fn words_mut(&mut self) -> &mut [i32] {
        bytemuck::cast_slice_mut(core::slice::from_mut(self))
    }

    #[inline(always)]
    fn within(self, low: i32, high: i32) -> Self {
        self.max(Self::splat(low)).min(Self::splat(high))
    }

    /// Negated in the lanes of `mask`.
    #[inline(always)]
    fn flipped(self, mask: Self) -> Self {
        (self ^ mask) - mask
    }

    #[inline(always)]
    fn is_zero(self) -> bool {
        self.equals(Self::zero()).bits() == (1 << Self::WIDTH) - 1
    }
}

/// Work that can be done with lanes of any width.
pub(super) trait Task {
    type Output;

    fn run<L: Lanes>(self) -> Self::Output;
}

/// Which instructions do the work. Only [`best`](Self::best) gives one with vectors, and that is
/// the only way to their type; so they never run on a CPU that lacks them.
#[derive(Clone, Copy, Default)]
pub(crate) struct SimdLevel {
    vectors: bool,
}

impl SimdLevel {
    pub fn best() -> Self {
        Self {
            vectors: native::is_present(),
        }
    }

    pub fn name(self) -> Option<&'static str> {
        self.vectors.then_some(native::NAME)
    }

    #[inline]
    pub(super) fn width(self) -> usize {
        if self.vectors { WIDEST } else { 1 }
    }

    #[inline]
    pub(super) fn run<T: Task>(self, task: T) -> T::Output {
        if self.width() > 1 {
            // SAFETY: `best` has found the instructions.
            unsafe { native::run(task) }
        } else {
            portable::run(task)
        }
    }
}

/// Implements an operator for each line.
macro_rules! operators {
    ($type:ident: $($name:ident $method:ident($own:ident, $other:ident: $of:ty) $value:expr;)+) => {$(
        impl core::ops::$name<$of> for $type {
            type Output = Self;

            #[inline(always)]
            fn $method(self, $other: $of) -> Self {
                let $own = self.0;
                Self($value)
            }
        }
    )+};
}
use operators;

/// Declares a struct of lanes and arrays of lanes, which can be laid over plain words.
macro_rules! lane_struct {
    (@type) => { L };
    (@type $len:literal $($more:literal)*) => {
        [$crate::physics::lanes::lane_struct!(@type $($more)*); $len]
    };
    (
        $(#[$meta:meta])*
        $vis:vis struct $name:ident { $($(#[$field_meta:meta])* $field:ident $([$len:literal])*,)+ }
    ) => {
        $(#[$meta])*
        #[repr(C)]
        $vis struct $name<L> {
            $($(#[$field_meta])* pub $field: $crate::physics::lanes::lane_struct!(@type $($len)*),)+
        }

        impl<L: Copy> Copy for $name<L> {}
        impl<L: Copy> Clone for $name<L> {
            fn clone(&self) -> Self {
                *self
            }
        }

        // SAFETY: it is made of `L` alone, so it has no padding and any bits are valid.
        #[allow(unsafe_code)]
        unsafe impl<L: bytemuck::Pod> bytemuck::Zeroable for $name<L> {}
        #[allow(unsafe_code)]
        unsafe impl<L: bytemuck::Pod> bytemuck::Pod for $name<L> {}
    };
}
pub(super) use lane_struct;
