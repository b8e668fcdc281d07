//! Fixed-point maths, a journalled store and voxel destruction, with the same bits on every CPU.

#![no_std]
#![forbid(unsafe_code)]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(test)]
extern crate std;
