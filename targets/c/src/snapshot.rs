//! Snapshots and levels.

use core::ffi::{CStr, c_char, c_void};

use rubblestep::file::FileError;
use rubblestep::{Error, Snapshot};

use crate::content::either;
use crate::kernel::change;
use crate::pointer::{bytes, give, input, output};
use crate::status::status_of;
use crate::{RubbleId, RubbleKernel, RubbleLimits, RubbleStatus};

/// Is given the next bytes of a file, which last only for the call. It must not use the same
/// kernel, throw or jump out. Any result but 0 ends the writing with `RUBBLE_STATUS_STOPPED`.
pub type RubbleWriter =
    Option<unsafe extern "C" fn(context: *mut c_void, bytes: *const u8, length: usize) -> i32>;

/// Writes a snapshot of the whole state, in pieces. It opens on any CPU.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_save(
    kernel: *mut RubbleKernel,
    write: RubbleWriter,
    context: *mut c_void,
) -> RubbleStatus {
    change(kernel, |content| {
        let write = write.ok_or(RubbleStatus::NullPointer)?;
        let mut sink = |piece: &[u8]| match write(context, piece.as_ptr(), piece.len()) {
            0 => Ok(()),
            _ => Err(FileError::Io),
        };
        either!(content, own => Snapshot::save(own, &mut sink))?;
        Ok(())
    })
}

/// Replaces the whole state with a snapshot or level. Any bytes are safe. A kernel without physics
/// takes the structure and the poses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_load(
    kernel: *mut RubbleKernel,
    file: *const u8,
    length: usize,
) -> RubbleStatus {
    change(kernel, |content| {
        let file = bytes(file, length)?;
        let snapshot = Snapshot::open(&file)?;
        Ok(either!(content, own => snapshot.load(own))?)
    })
}

/// The limits that a snapshot's world had, and the lowest under which it loads.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_snapshot_limits(
    file: *const u8,
    length: usize,
    had: *mut RubbleLimits,
    needs: *mut RubbleLimits,
) -> RubbleStatus {
    status_of(|| {
        let (had, needs, file) = (output(had)?, output(needs)?, bytes(file, length)?);
        let summary = *Snapshot::open(&file)?.summary();
        had.write(summary.limits.into());
        needs.write(summary.needs.into());
        Ok(())
    })
}

/// The body or prefab that a level calls `name`, which is UTF-8 and ends in a zero. All zeros if
/// there is none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_snapshot_body(
    file: *const u8,
    length: usize,
    name: *const c_char,
    body: *mut RubbleId,
) -> RubbleStatus {
    status_of(|| {
        give(body, || {
            let name = CStr::from_ptr(input(name).map(|_| name)?)
                .to_str()
                .map_err(|_| Error::Invalid("name"))?;
            let file = bytes(file, length)?;
            Ok(Snapshot::open(&file)?
                .body_named(name)?
                .unwrap_or_default()
                .into())
        })
    })
}
