//! One lane, which defines what the others must do.

use bytemuck::{Pod, Zeroable};

use super::{Lanes, Products, Task, operators};
use crate::physics::int::shr;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(in crate::physics) struct One(i32);

#[derive(Clone, Copy)]
pub(in crate::physics) struct Product(i64);

#[inline(never)]
pub(super) fn run<T: Task>(task: T) -> T::Output {
    task.run::<One>()
}

/// The low word of `value` with `bits` fewer fraction bits, rounded as `int::shr` does. Taking it
/// from the two words spares a small CPU a call for the 64-bit shift.
#[cfg_attr(small_cpu, inline(never))]
#[cfg_attr(not(small_cpu), inline(always))]
fn rounded(value: i64, bits: u32) -> i32 {
    if !cfg!(small_cpu) {
        return shr(value, bits) as i32;
    }
    let sum = value.wrapping_add(i64::from((1u32 << (bits - 1)) - u32::from(value < 0)));
    (sum as u32 >> 1 >> (bits - 1) | ((sum >> 32) as u32) << (32 - bits)) as i32
}

#[inline(always)]
fn product(one: i32, other: i32) -> i64 {
    match cfg!(narrow_multiplier) {
        true => product_by_halves(one, other),
        false => i64::from(one) * i64::from(other),
    }
}

/// For a CPU whose products have 32 bits, where the compiler would multiply all 64 by all 64.
#[inline(never)]
pub(super) fn product_by_halves(one: i32, other: i32) -> i64 {
    let ([a, b], [c, d]) = ([one >> 16, one & 0xFFFF], [other >> 16, other & 0xFFFF]);
    let low = b as u32 * d as u32;
    let middle = a * d + (low >> 16) as i32;
    let high = a * c + (middle >> 16) + ((b * c + (middle & 0xFFFF)) >> 16);
    i64::from(high) << 32 | i64::from(one.wrapping_mul(other) as u32)
}

operators! { One:
    Add add(own, other: One) own.wrapping_add(other.0);
    Sub sub(own, other: One) own.wrapping_sub(other.0);
    Mul mul(own, other: One) own.wrapping_mul(other.0);
    BitAnd bitand(own, other: One) own & other.0;
    BitOr bitor(own, other: One) own | other.0;
    BitXor bitxor(own, other: One) own ^ other.0;
    Shl shl(own, bits: u32) own << bits;
    Shr shr(own, bits: u32) own >> bits;
}

operators! { Product:
    Add add(own, other: Product) own.wrapping_add(other.0);
    Sub sub(own, other: Product) own.wrapping_sub(other.0);
}

impl Products<One> for Product {
    #[inline(always)]
    fn total(self) -> i64 {
        self.0
    }

    #[inline(always)]
    fn round(self, bits: u32) -> One {
        One(rounded(self.0, bits))
    }

    #[inline(always)]
    fn round_up(self, bits: u32) -> One {
        One((self.0.wrapping_add(1 << (bits - 1)) >> bits) as i32)
    }
}

impl Lanes for One {
    type Wide = Product;

    #[inline(always)]
    fn splat(value: i32) -> Self {
        Self(value)
    }

    #[inline(always)]
    fn load(words: &[i32]) -> Self {
        Self(words[0])
    }

    #[inline(always)]
    fn store(self, words: &mut [i32]) {
        words[0] = self.0;
    }

    #[inline(always)]
    fn gather<'r>(row: impl Fn(usize) -> &'r [i32; 4]) -> [Self; 4] {
        bytemuck::cast(*row(0))
    }

    #[inline(always)]
    fn scatter(columns: [Self; 4], mut put: impl FnMut(usize, [i32; 4])) {
        put(0, bytemuck::cast(columns));
    }

    #[inline(always)]
    fn times(self, other: Self) -> Product {
        Product(product(self.0, other.0))
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        Self(self.0.min(other.0))
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        Self(self.0.max(other.0))
    }

    #[inline(always)]
    fn abs(self) -> Self {
        Self(self.0.wrapping_abs())
    }

    #[inline(always)]
    fn above(self, other: Self) -> Self {
        Self(-i32::from(self.0 > other.0))
    }

    #[inline(always)]
    fn equals(self, other: Self) -> Self {
        Self(-i32::from(self.0 == other.0))
    }

    #[inline(always)]
    fn select(self, set: Self, clear: Self) -> Self {
        if self.0 < 0 { set } else { clear }
    }

    #[inline(always)]
    fn bits(self) -> u32 {
        (self.0 < 0).into()
    }

    #[inline(always)]
    fn shl_each(self, bits: Self) -> Self {
        Self(self.0 << bits.0)
    }

    #[inline(always)]
    fn shr_each(self, bits: Self) -> Self {
        Self(self.0 >> bits.0)
    }

    #[inline(always)]
    fn leading_zeros(self) -> Self {
        debug_assert!(self.0 > 0);
        Self(self.0.leading_zeros() as i32)
    }
}
