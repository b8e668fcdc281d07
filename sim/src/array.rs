//! Reads long arrays in a loop. Serde does the same, but written out for each
//! item, which takes kilobytes of a board's flash.

use core::fmt;
use core::marker::PhantomData;

use serde::de::{Error, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

struct Items<T, const N: usize>(PhantomData<T>);

impl<'de, T: Copy + Default + Deserialize<'de>, const N: usize> Visitor<'de> for Items<T, N> {
    type Value = [T; N];

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "an array of {N}")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut source: A) -> Result<Self::Value, A::Error> {
        let mut items = [T::default(); N];
        for (index, item) in items.iter_mut().enumerate() {
            *item = source
                .next_element()?
                .ok_or_else(|| Error::invalid_length(index, &self))?;
        }
        Ok(items)
    }
}

pub fn deserialize<
    'de,
    D: Deserializer<'de>,
    T: Copy + Default + Deserialize<'de>,
    const N: usize,
>(
    deserializer: D,
) -> Result<[T; N], D::Error> {
    deserializer.deserialize_tuple(N, Items(PhantomData))
}
