//! Keeping large values in the lent memory, since a board's stack has no room for them.

#![allow(unsafe_code, reason = "nothing safe turns bytes into any type")]

use core::slice;

use crate::probe::Outcome;

/// Leaves no padding behind in what the lender knows as plain bytes.
struct Wiped<T> {
    first: *mut T,
    count: usize,
}

impl<T> Drop for Wiped<T> {
    fn drop(&mut self) {
        // SAFETY: `with_items` made this from bytes that it still borrows.
        unsafe { self.first.write_bytes(0, self.count) };
    }
}

/// Calls `work` with `count` items from `make` at the start of `memory`, and with the rest of it.
/// The items are never dropped.
#[inline(always)]
pub(crate) fn with_items<'m, T>(
    memory: &'m mut [u8],
    count: usize,
    make: impl Fn() -> T,
    work: impl FnOnce(&mut [T], &'m mut [u8]) -> Outcome,
) -> Outcome {
    let skip = memory.as_ptr().addr().wrapping_neg() % align_of::<T>();
    let (bytes, rest) = memory
        .split_at_mut_checked(size_of::<T>().saturating_mul(count).saturating_add(skip))
        .ok_or("too little memory")?;
    let first = bytes[skip..].as_mut_ptr().cast::<T>();
    let _wiped = Wiped { first, count };
    // SAFETY: the bytes are aligned, enough for `count` items and borrowed by nothing else. Each
    // item is written before the slice is made, and the slice cannot outlive the call.
    let items = unsafe {
        (0..count).for_each(|at| apart(|| first.add(at).write(make())));
        slice::from_raw_parts_mut(first, count)
    };
    work(items, rest)
}

/// Gives `work` a frame of its own, so that what it puts on the stack is gone afterwards.
#[inline(never)]
pub(crate) fn apart<T>(work: impl FnOnce() -> T) -> T {
    work()
}
