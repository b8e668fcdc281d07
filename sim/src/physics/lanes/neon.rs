//! Four lanes on AArch64.
//!
//! SAFETY, for every block here: this is compiled only for targets that always have NEON, and no
//! instruction takes a pointer.

use core::arch::aarch64::*;

use bytemuck::{Pod, Zeroable, cast};

use super::{Lanes, Products, Task, operators};

pub const NAME: &str = "NEON";
pub const WIDTH: usize = 4;

pub fn is_present() -> bool {
    true
}

#[inline(never)]
pub(super) unsafe fn run<T: Task>(task: T) -> T::Output {
    task.run::<Four>()
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
struct Four(int32x4_t);

/// Those of the low lanes, and those of the high.
#[derive(Clone, Copy)]
struct Wide([int64x2_t; 2]);

operators! { Four:
    Add add(own, other: Four) unsafe { vaddq_s32(own, other.0) };
    Sub sub(own, other: Four) unsafe { vsubq_s32(own, other.0) };
    Mul mul(own, other: Four) unsafe { vmulq_s32(own, other.0) };
    BitAnd bitand(own, other: Four) unsafe { vandq_s32(own, other.0) };
    BitOr bitor(own, other: Four) unsafe { vorrq_s32(own, other.0) };
    BitXor bitxor(own, other: Four) unsafe { veorq_s32(own, other.0) };
    Shl shl(own, bits: u32) unsafe { vshlq_s32(own, vdupq_n_s32(bits as i32)) };
    Shr shr(own, bits: u32) unsafe { vshlq_s32(own, vdupq_n_s32(-(bits as i32))) };
}

operators! { Wide:
    Add add(own, other: Wide) unsafe {
        [vaddq_s64(own[0], other.0[0]), vaddq_s64(own[1], other.0[1])]
    };
    Sub sub(own, other: Wide) unsafe {
        [vsubq_s64(own[0], other.0[0]), vsubq_s64(own[1], other.0[1])]
    };
}

impl Products<Four> for Wide {
    #[inline(always)]
    fn total(self) -> i64 {
        cast::<_, [i64; 4]>(self.0)
            .into_iter()
            .fold(0, i64::wrapping_add)
    }

    #[inline(always)]
    fn round(self, bits: u32) -> Four {
        let [low, high] = self.0;
        Self(unsafe { [vsraq_n_s64::<63>(low, low), vsraq_n_s64::<63>(high, high)] }).round_up(bits)
    }

    #[inline(always)]
    fn round_up(self, bits: u32) -> Four {
        unsafe {
            let ([low, high], right) = (self.0, vdupq_n_s64(-i64::from(bits)));
            Four(vmovn_high_s64(
                vmovn_s64(vrshlq_s64(low, right)),
                vrshlq_s64(high, right),
            ))
        }
    }
}

#[inline(always)]
fn transposed([a, b, c, d]: [int32x4_t; 4]) -> [int32x4_t; 4] {
    unsafe {
        let (even, odd) = (vzipq_s32(a, c), vzipq_s32(b, d));
        let (low, high) = (vzipq_s32(even.0, odd.0), vzipq_s32(even.1, odd.1));
        [low.0, low.1, high.0, high.1]
    }
}

impl Lanes for Four {
    type Wide = Wide;

    #[inline(always)]
    fn splat(value: i32) -> Self {
        Self(unsafe { vdupq_n_s32(value) })
    }

    #[inline(always)]
    fn gather<'r>(row: impl Fn(usize) -> &'r [i32; 4]) -> [Self; 4] {
        cast(transposed(cast([*row(0), *row(1), *row(2), *row(3)])))
    }

    #[inline(always)]
    fn scatter(columns: [Self; 4], mut put: impl FnMut(usize, [i32; 4])) {
        for (lane, &row) in transposed(cast(columns)).iter().enumerate() {
            put(lane, cast(row));
        }
    }

    #[inline(always)]
    fn times(self, other: Self) -> Wide {
        unsafe {
            Wide([
                vmull_s32(vget_low_s32(self.0), vget_low_s32(other.0)),
                vmull_high_s32(self.0, other.0),
            ])
        }
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        Self(unsafe { vminq_s32(self.0, other.0) })
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        Self(unsafe { vmaxq_s32(self.0, other.0) })
    }

    #[inline(always)]
    fn above(self, other: Self) -> Self {
        Self(cast(unsafe { vcgtq_s32(self.0, other.0) }))
    }

    #[inline(always)]
    fn equals(self, other: Self) -> Self {
        Self(cast(unsafe { vceqq_s32(self.0, other.0) }))
    }

    #[inline(always)]
    fn abs(self) -> Self {
        Self(unsafe { vabsq_s32(self.0) })
    }

    #[inline(always)]
    fn select(self, set: Self, clear: Self) -> Self {
        Self(unsafe { vbslq_s32(cast(self.0), set.0, clear.0) })
    }

    #[inline(always)]
    fn bits(self) -> u32 {
        unsafe { vaddvq_s32((self & cast([1, 2, 4, 8])).0) as u32 }
    }

    #[inline(always)]
    fn shl_each(self, bits: Self) -> Self {
        Self(unsafe { vshlq_s32(self.0, bits.0) })
    }

    #[inline(always)]
    fn shr_each(self, bits: Self) -> Self {
        self.shl_each(Self::zero() - bits)
    }

    #[inline(always)]
    fn leading_zeros(self) -> Self {
        Self(unsafe { vclzq_s32(self.0) })
    }
}
