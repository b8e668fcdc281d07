//! The conformance program as a WebAssembly module with two imports and one export.

#![no_std]

use core::fmt::{self, Write};

use rubblestep_conformance::{HOSTED_MEMORY_BYTES, Job, Memory, Record, Shell, run_encoded};
use rubblestep_scenes::SCENES;

#[link(wasm_import_module = "rig")]
unsafe extern "C" {
    /// Copies the job in and gives its length.
    fn read_job(buffer: *mut u8, capacity: usize) -> usize;
    fn write_text(text: *const u8, length: usize);
}

struct Host;

impl Write for Host {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        // SAFETY: the pointer and length are those of `text`.
        unsafe { write_text(text.as_ptr(), text.len()) };
        Ok(())
    }
}

impl Shell for Host {
    fn print(&mut self, record: &Record<'_>) {
        _ = writeln!(self, "{record}");
    }
}

#[unsafe(no_mangle)]
extern "C" fn run() {
    static mut JOB: [u8; Job::MAX_BYTES] = [0; _];
    static mut MEMORY: Memory<HOSTED_MEMORY_BYTES> = Memory::ZEROED;
    let (job, memory) = (&raw mut JOB, &raw mut MEMORY);
    // SAFETY: there is one thread, the imports do not call back, and nothing else names these.
    let (job, memory) = unsafe { (&mut *job, &mut *memory) };
    // SAFETY: the pointer and capacity are those of `job`.
    let length = unsafe { read_job(job.as_mut_ptr(), job.len()) };
    run_encoded(&job[..length], SCENES, &mut memory.0, &mut Host);
}

#[panic_handler]
fn panic(panic: &core::panic::PanicInfo<'_>) -> ! {
    Host.print(&Record::from_panic(panic));
    core::arch::wasm32::unreachable()
}
