//! The only place where the caller's pointers become references.

use core::ffi::{CStr, c_char};
use core::mem::MaybeUninit;
use core::slice;

use rubblestep::Error;

use crate::RubbleStatus;
use crate::status::Outcome;

/// 32-bit MSVC aligns a struct on the stack to 4 bytes whatever it holds, and Rust allows for that.
fn is_aligned<T>(pointer: *const T) -> bool {
    let is_lax = cfg!(all(target_arch = "x86", target_env = "msvc"));
    pointer.is_aligned() || (is_lax && pointer.cast::<u32>().is_aligned())
}

fn check<T>(pointer: *const T) -> Outcome {
    match pointer {
        _ if pointer.is_null() => Err(RubbleStatus::NullPointer.into()),
        _ if !is_aligned(pointer) => Err(RubbleStatus::Misaligned.into()),
        _ => Ok(()),
    }
}

fn check_array<T>(pointer: *const T, length: usize) -> Outcome {
    check(pointer)?;
    let fits = length
        .checked_mul(size_of::<T>())
        .is_some_and(|bytes| isize::try_from(bytes).is_ok());
    Ok(Error::unless(fits, "length")?)
}

pub(crate) unsafe fn input<'a, T>(pointer: *const T) -> Outcome<&'a T> {
    check(pointer).map(|()| &*pointer)
}

/// A place for a result. It may hold anything beforehand.
pub(crate) unsafe fn output<'a, T>(pointer: *mut T) -> Outcome<&'a mut MaybeUninit<T>> {
    check(pointer).map(|()| &mut *pointer.cast())
}

/// Checks `pointer`, and only then does `work` and stores its result.
pub(crate) unsafe fn give<T>(pointer: *mut T, work: impl FnOnce() -> Outcome<T>) -> Outcome {
    output(pointer)?.write(work()?);
    Ok(())
}

/// The pointer of an empty array may be null.
pub(crate) unsafe fn bytes<'a>(pointer: *const u8, length: usize) -> Outcome<&'a [u8]> {
    items(pointer, length)
}

/// The same for any type.
pub(crate) unsafe fn items<'a, T>(pointer: *const T, length: usize) -> Outcome<&'a [T]> {
    if length == 0 {
        return Ok(&[]);
    }
    check_array(pointer, length).map(|()| slice::from_raw_parts(pointer, length))
}

/// UTF-8 that ends in a zero. `what` names it in a refusal.
pub(crate) unsafe fn text<'a>(pointer: *const c_char, what: &'static str) -> Outcome<&'a str> {
    check(pointer)?;
    Ok(CStr::from_ptr(pointer)
        .to_str()
        .map_err(|_| Error::Invalid(what))?)
}

/// Clears a buffer, which C may have left uninitialised, and borrows it.
pub(crate) unsafe fn cleared<'a>(pointer: *mut u8, length: usize) -> Outcome<&'a mut [u8]> {
    check(pointer)?;
    zeroed(pointer, length)
}

/// The same for an array of a type that may be all zeros. The pointer of an empty one may be null.
pub(crate) unsafe fn zeroed<'a, T>(pointer: *mut T, length: usize) -> Outcome<&'a mut [T]> {
    if length == 0 {
        return Ok(&mut []);
    }
    check_array(pointer, length)?;
    pointer.write_bytes(0, length);
    Ok(slice::from_raw_parts_mut(pointer, length))
}

/// Writes as many of `items` as fit, and how many there are in all.
pub(crate) unsafe fn list<T>(
    mut items: impl Iterator<Item = T>,
    array: *mut T,
    capacity: usize,
    count: *mut usize,
) -> Outcome {
    let count = output(count)?;
    let mut written = 0;
    if capacity > 0 {
        check_array(array, capacity)?;
        for item in items.by_ref().take(capacity) {
            array.add(written).write(item);
            written += 1;
        }
    }
    let left = items.count();
    count.write(written + left);
    if left == 0 {
        Ok(())
    } else {
        Err(RubbleStatus::BufferTooSmall.into())
    }
}
