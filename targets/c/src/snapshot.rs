//! Snapshots and levels.

use core::ffi::{c_char, c_void};

use rubblestep::Snapshot;
use rubblestep::file::FileError;

use crate::content::either;
use crate::kernel::change;
use crate::pointer::{bytes, give, text};
use crate::sized::{check_size, give_sized};
use crate::status::{Outcome, status_of};
use crate::{RubbleId, RubbleKernel, RubbleLimits, RubbleStatus};

/// Is given the next bytes of a file, which last only for the call. It must not use the same
/// kernel, throw or jump out. Any result but 0 ends the writing with `RUBBLE_STATUS_STOPPED`.
pub type RubbleWriter =
    Option<unsafe extern "C" fn(context: *mut c_void, bytes: *const u8, length: usize) -> i32>;

pub(crate) unsafe fn sink_of(
    write: RubbleWriter,
    context: *mut c_void,
) -> Outcome<impl FnMut(&[u8]) -> Result<(), FileError>> {
    let write = write.ok_or(RubbleStatus::NullPointer)?;
    Ok(
        move |piece: &[u8]| match write(context, piece.as_ptr(), piece.len()) {
            0 => Ok(()),
            _ => Err(FileError::Io),
        },
    )
}

/// Writes a snapshot of the whole state, in pieces. It opens on any CPU.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_save(
    kernel: *mut RubbleKernel,
    write: RubbleWriter,
    context: *mut c_void,
) -> RubbleStatus {
    change(kernel, |content| {
        let mut sink = sink_of(write, context)?;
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
        check_size(had).and(check_size(needs))?;
        let file = bytes(file, length)?;
        let summary = *Snapshot::open(&file)?.summary();
        give_sized(had, || Ok(summary.limits.into()))?;
        give_sized(needs, || Ok(summary.needs.into()))
    })
}

/// The body or prefab that a level calls `name`, which is UTF-8 and ends in a zero. All zeros if
/// there is none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_snapshot_body_named(
    file: *const u8,
    length: usize,
    name: *const c_char,
    body: *mut RubbleId,
) -> RubbleStatus {
    status_of(|| {
        give(body, || {
            let name = text(name, "name")?;
            let file = bytes(file, length)?;
            Ok(Snapshot::open(&file)?
                .body_named(name)?
                .unwrap_or_default()
                .into())
        })
    })
}
