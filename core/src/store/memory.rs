//! Typed slices carved from one lent buffer, or boxed.

use core::ops::{Deref, DerefMut};

use bytemuck::Pod;

use super::Entry;
use crate::Error;

const WORD: usize = size_of::<u64>();

/// Where pools get their zeroed memory from.
pub struct Arena<'a> {
    /// `None` stands for the heap.
    lent: Option<&'a mut [u64]>,
    pools: u8,
    /// The bytes asked of the heap so far, and whether it has refused any.
    #[cfg(feature = "alloc")]
    asked: (usize, bool),
}

impl<'a> Arena<'a> {
    /// The size of a buffer of any alignment that holds `carved` bytes of slices.
    pub const fn buffer_size(carved: u64) -> usize {
        let padded = carved + (WORD as u64 - 1);
        if padded > usize::MAX as u64 {
            usize::MAX
        } else {
            padded as usize
        }
    }

    /// Takes `carved` bytes of `buffer` and clears them.
    pub fn lent(buffer: &'a mut [u8], carved: u64) -> Result<Self, Error> {
        if buffer.len() < Self::buffer_size(carved) {
            return Err(Error::BufferTooSmall);
        }
        let (_, words, _) = bytemuck::pod_align_to_mut::<u8, u64>(buffer);
        let words = words
            .get_mut(..carved as usize / WORD)
            .ok_or(Error::BufferTooSmall)?;
        words.fill(0);
        Ok(Self {
            lent: Some(words),
            pools: 0,
            #[cfg(feature = "alloc")]
            asked: (0, false),
        })
    }

    /// Boxes each slice.
    #[cfg(feature = "alloc")]
    pub fn heap() -> Self {
        Self {
            lent: None,
            pools: 0,
            asked: (0, false),
        }
    }

    /// Fails if the heap has refused a slice. That slice is empty, so call this before using any.
    #[inline]
    pub fn check(&self) -> Result<(), Error> {
        #[cfg(feature = "alloc")]
        if let (bytes, true) = self.asked {
            return Err(Error::OutOfMemory(bytes));
        }
        Ok(())
    }

    /// Numbers pools in the order of carving, which is how [`carved!`](crate::carved) finds them.
    pub(super) fn next_pool_id(&mut self) -> u8 {
        self.pools += 1;
        self.pools - 1
    }

    fn take_lent(&mut self, bytes: usize) -> &'a mut [u8] {
        let words = self.lent.take().unwrap_or_default();
        let (taken, rest) = words.split_at_mut(bytes.div_ceil(WORD));
        self.lent = Some(rest);
        &mut bytemuck::cast_slice_mut(taken)[..bytes]
    }
}

/// Memory outside the journal: scratch space and caches.
pub enum Slice<'a, T> {
    /// Part of the caller's buffer.
    Borrowed(&'a mut [T]),
    /// Owned by the world.
    #[cfg(feature = "alloc")]
    Boxed(alloc::boxed::Box<[T]>),
}

impl<'a, T: Pod> Slice<'a, T> {
    /// How many journalled pools this holds.
    pub const POOLS: u8 = 0;
    /// How many of those hold leaves.
    pub const LEAF_POOLS: u8 = 0;

    /// What [`Self::carve`] takes from a lent buffer.
    pub const fn bytes(len: u32) -> u64 {
        (len as u64 * size_of::<T>() as u64).next_multiple_of(WORD as u64)
    }

    /// Takes `len` zeroed items.
    pub fn carve(arena: &mut Arena<'a>, len: u32) -> Self {
        // Where the limits are constants, this leaves no code for what a program does not use.
        if len == 0 {
            return Self::Borrowed(&mut []);
        }
        #[cfg(feature = "alloc")]
        if arena.lent.is_none() {
            let (items, (asked, refused)) =
                (bytemuck::try_zeroed_slice_box(len as usize), arena.asked);
            let bytes = (len as usize).saturating_mul(size_of::<T>());
            arena.asked = (asked.saturating_add(bytes), refused || items.is_err());
            return Self::Boxed(items.unwrap_or_default());
        }
        Self::Borrowed(bytemuck::cast_slice_mut(
            arena.take_lent(len as usize * size_of::<T>()),
        ))
    }

    /// Nothing here is journalled.
    pub fn undo(&mut self, _pool: u8, _entry: &Entry<'_>) {}
}

impl<T> Deref for Slice<'_, T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        match self {
            Self::Borrowed(items) => items,
            #[cfg(feature = "alloc")]
            Self::Boxed(items) => items,
        }
    }
}

impl<T> DerefMut for Slice<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        match self {
            Self::Borrowed(items) => items,
            #[cfg(feature = "alloc")]
            Self::Boxed(items) => items,
        }
    }
}

/// Declares a struct of pools. Sizing, carving and undoing all come from its one list of fields,
/// so none of them can forget one. Fields after `..` are plain values that start at their default.
#[macro_export]
#[doc(hidden)]
macro_rules! carved {
    (
        $(#[$meta:meta])*
        $vis:vis struct $name:ident<$life:lifetime $(, $item:ident: $bound:path)?>
            ($($argument:ident: $argument_type:ty),*)
        {
            $($(#[$field_meta:meta])* $field_vis:vis $field:ident: $pool:ty = ($($size:expr),*),)*
            $(.. $($(#[$plain_meta:meta])* $plain_vis:vis $plain:ident: $plain_type:ty,)*)?
        }
    ) => {
        $(#[$meta])*
        $vis struct $name<$life $(, $item: $bound)?> {
            $($(#[$field_meta])* $field_vis $field: $pool,)*
            $($($(#[$plain_meta])* $plain_vis $plain: $plain_type,)*)?
        }

        #[allow(dead_code, reason = "structs of scratch space are never undone")]
        impl<$life $(, $item: $bound)?> $name<$life $(, $item)?> {
            /// How many journalled pools this holds.
            $vis const POOLS: u8 = 0 $(+ <$pool>::POOLS)*;
            /// How many of those hold leaves.
            $vis const LEAF_POOLS: u8 = 0 $(+ <$pool>::LEAF_POOLS)*;

            /// What `carve` takes from a lent buffer.
            $vis const fn bytes($($argument: $argument_type),*) -> u64 {
                0 $(+ <$pool>::bytes($($size),*))*
            }

            /// Takes its memory from `arena`, and starts empty.
            $vis fn carve(
                arena: &mut $crate::store::Arena<$life> $(, $argument: $argument_type)*
            ) -> Self {
                Self {
                    $($field: <$pool>::carve(arena $(, $size)*),)*
                    $($($plain: Default::default(),)*)?
                }
            }

            /// Puts back an old value of the pool at that position among its own.
            #[inline]
            $vis fn undo(&mut self, pool: u8, entry: &$crate::store::Entry<'_>) {
                $(
                    let Some(pool) = pool.checked_sub(<$pool>::POOLS) else {
                        return self.$field.undo(pool, entry);
                    };
                )*
                debug_assert!(false, "an entry lies {pool} pools past the last");
            }
        }
    };
}
