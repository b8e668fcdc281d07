//! Eight lanes on x86-64.
//!
//! SAFETY, for every block here: these types are reached only through [`run`], whose caller has
//! found AVX2, and no instruction takes a pointer.

use core::arch::x86_64::*;

use bytemuck::{Pod, Zeroable, cast};

use super::{Lanes, Products, Task, operators};

pub const NAME: &str = "AVX2";
pub const WIDTH: usize = 8;

cpufeatures::new!(detected, "avx2", "bmi1", "bmi2");

pub fn is_present() -> bool {
    detected::get()
}

#[target_feature(enable = "avx2,bmi1,bmi2")]
pub(super) unsafe fn run<T: Task>(task: T) -> T::Output {
    task.run::<Eight>()
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
struct Eight(__m256i);

/// Those of the even lanes, and those of the odd.
#[derive(Clone, Copy)]
struct Wide([__m256i; 2]);

#[inline(always)]
fn count(bits: u32) -> __m128i {
    cast([u64::from(bits), 0])
}

operators! { Eight:
    Add add(own, other: Eight) unsafe { _mm256_add_epi32(own, other.0) };
    Sub sub(own, other: Eight) unsafe { _mm256_sub_epi32(own, other.0) };
    Mul mul(own, other: Eight) unsafe { _mm256_mullo_epi32(own, other.0) };
    BitAnd bitand(own, other: Eight) unsafe { _mm256_and_si256(own, other.0) };
    BitOr bitor(own, other: Eight) unsafe { _mm256_or_si256(own, other.0) };
    BitXor bitxor(own, other: Eight) unsafe { _mm256_xor_si256(own, other.0) };
    Shl shl(own, bits: u32) unsafe { _mm256_sll_epi32(own, count(bits)) };
    Shr shr(own, bits: u32) unsafe { _mm256_sra_epi32(own, count(bits)) };
}

operators! { Wide:
    Add add(own, other: Wide) unsafe {
        [_mm256_add_epi64(own[0], other.0[0]), _mm256_add_epi64(own[1], other.0[1])]
    };
    Sub sub(own, other: Wide) unsafe {
        [_mm256_sub_epi64(own[0], other.0[0]), _mm256_sub_epi64(own[1], other.0[1])]
    };
}

impl Products<Eight> for Wide {
    #[inline(always)]
    fn total(self) -> i64 {
        cast::<_, [i64; 8]>(self.0)
            .into_iter()
            .fold(0, i64::wrapping_add)
    }

    #[inline(always)]
    fn round(self, bits: u32) -> Eight {
        let [even, odd] = self.0;
        let negative = unsafe { [_mm256_srli_epi64::<63>(even), _mm256_srli_epi64::<63>(odd)] };
        (self - Self(negative)).round_up(bits)
    }

    #[inline(always)]
    fn round_up(self, bits: u32) -> Eight {
        unsafe {
            let [even, odd] = (self + Self([_mm256_set1_epi64x(1 << (bits - 1)); 2])).0;
            Eight(_mm256_blend_epi32::<0b1010_1010>(
                _mm256_srl_epi64(even, count(bits)),
                _mm256_sll_epi64(odd, count(32 - bits)),
            ))
        }
    }
}

/// The optimiser takes `_mm256_mul_epi32` apart, and across a branch makes three products of it.
#[inline]
#[target_feature(enable = "avx2")]
fn even_products(one: __m256i, other: __m256i) -> __m256i {
    let products;
    unsafe {
        core::arch::asm!(
            "vpmuldq {}, {}, {}",
            lateout(ymm_reg) products,
            in(ymm_reg) one,
            in(ymm_reg) other,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    products
}

/// Transposes the low halves, and the high.
#[inline(always)]
fn transposed([a, b, c, d]: [__m256i; 4]) -> [__m256i; 4] {
    unsafe {
        let low = [_mm256_unpacklo_epi32(a, b), _mm256_unpacklo_epi32(c, d)];
        let high = [_mm256_unpackhi_epi32(a, b), _mm256_unpackhi_epi32(c, d)];
        [
            _mm256_unpacklo_epi64(low[0], low[1]),
            _mm256_unpackhi_epi64(low[0], low[1]),
            _mm256_unpacklo_epi64(high[0], high[1]),
            _mm256_unpackhi_epi64(high[0], high[1]),
        ]
    }
}

impl Lanes for Eight {
    type Wide = Wide;

    #[inline(always)]
    fn splat(value: i32) -> Self {
        Self(unsafe { _mm256_set1_epi32(value) })
    }

    #[inline(always)]
    fn gather<'r>(row: impl Fn(usize) -> &'r [i32; 4]) -> [Self; 4] {
        let mut rows = [Self::zero().0; 4];
        for (lane, both) in rows.iter_mut().enumerate() {
            *both = unsafe { _mm256_set_m128i(cast(*row(lane + 4)), cast(*row(lane))) };
        }
        cast(transposed(rows))
    }

    #[inline(always)]
    fn scatter(columns: [Self; 4], mut put: impl FnMut(usize, [i32; 4])) {
        for (lane, &both) in transposed(cast(columns)).iter().enumerate() {
            put(lane, cast(unsafe { _mm256_castsi256_si128(both) }));
            put(
                lane + 4,
                cast(unsafe { _mm256_extracti128_si256::<1>(both) }),
            );
        }
    }

    #[inline(always)]
    fn times(self, other: Self) -> Wide {
        const ODD: i32 = 0b11_11_01_01;
        unsafe {
            let odd = [
                _mm256_shuffle_epi32::<ODD>(self.0),
                _mm256_shuffle_epi32::<ODD>(other.0),
            ];
            Wide([
                even_products(self.0, other.0),
                even_products(odd[0], odd[1]),
            ])
        }
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        Self(unsafe { _mm256_min_epi32(self.0, other.0) })
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        Self(unsafe { _mm256_max_epi32(self.0, other.0) })
    }

    #[inline(always)]
    fn above(self, other: Self) -> Self {
        Self(unsafe { _mm256_cmpgt_epi32(self.0, other.0) })
    }

    #[inline(always)]
    fn equals(self, other: Self) -> Self {
        Self(unsafe { _mm256_cmpeq_epi32(self.0, other.0) })
    }

    #[inline(always)]
    fn abs(self) -> Self {
        Self(unsafe { _mm256_abs_epi32(self.0) })
    }

    #[inline(always)]
    fn select(self, set: Self, clear: Self) -> Self {
        Self(unsafe { _mm256_blendv_epi8(clear.0, set.0, self.0) })
    }

    #[inline(always)]
    fn bits(self) -> u32 {
        unsafe { _mm256_movemask_ps(_mm256_castsi256_ps(self.0)) as u32 }
    }

    #[inline(always)]
    fn shl_each(self, bits: Self) -> Self {
        Self(unsafe { _mm256_sllv_epi32(self.0, bits.0) })
    }

    #[inline(always)]
    fn shr_each(self, bits: Self) -> Self {
        Self(unsafe { _mm256_srav_epi32(self.0, bits.0) })
    }

    #[inline(always)]
    fn leading_zeros(self) -> Self {
        // AVX2 counts bits only as the exponent of a conversion. With the second highest bit
        // cleared, no way of rounding can reach that.
        let float = unsafe { _mm256_cvtepi32_ps(_mm256_andnot_si256((self >> 1).0, self.0)) };
        Self::splat(127 + 31) - (Self(unsafe { _mm256_castps_si256(float) }) >> 23)
    }
}
