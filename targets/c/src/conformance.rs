//! The conformance program, for a console whose programs start in C.

use core::ffi::{c_char, c_void};
use core::fmt::{self, Write};

use rubblestep_conformance::{MEMORY_BYTES, Record, SCENES, Shell, run_encoded};

use crate::RubbleStatus;
use crate::pointer::{bytes, cleared};
use crate::status::status_of;

/// Prints part of a line, which has no final zero.
pub type RubblePrinter = Option<unsafe extern "C" fn(text: *const c_char, length: usize)>;

struct Printer(unsafe extern "C" fn(*const c_char, usize));

impl Write for Printer {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        // SAFETY: the pointer and length are those of `text`.
        unsafe { self.0(text.as_ptr().cast(), text.len()) };
        Ok(())
    }
}

impl Shell for Printer {
    fn print(&mut self, record: &Record<'_>) {
        _ = writeln!(self, "{record}");
    }
}

/// The memory that `rubble_conformance` needs.
#[unsafe(no_mangle)]
pub extern "C" fn rubble_conformance_bytes() -> usize {
    MEMORY_BYTES
}

/// Runs every scene for a job that the rig wrote. The verdict is in what it prints.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_conformance(
    job: *const u8,
    job_bytes: usize,
    memory: *mut c_void,
    memory_bytes: usize,
    print: RubblePrinter,
) -> RubbleStatus {
    status_of(|| {
        let mut printer = Printer(print.ok_or(RubbleStatus::NullPointer)?);
        run_encoded(
            bytes(job, job_bytes)?,
            SCENES,
            cleared(memory.cast(), memory_bytes)?,
            &mut printer,
        );
        Ok(())
    })
}
