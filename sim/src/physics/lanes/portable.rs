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
        One(shr(self.0, bits) as i32)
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
        Product(i64::from(self.0) * i64::from(other.0))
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
