//! The conformance program on Linux, and on Windows through MinGW. It takes the path of a job.
//! Without std, only `core` has to be built for each CPU.

#![no_std]
#![no_main]

use core::ffi::{c_char, c_int};
use core::fmt::{self, Write};

use rubblestep_conformance::{HOSTED_MEMORY_BYTES, Job, Memory, Record, Shell, run_encoded};
use rubblestep_scenes::SCENES;

#[cfg(not(windows))]
type Length = isize;
#[cfg(windows)]
type Length = c_int;

#[cfg_attr(not(windows), link(name = "c"))]
unsafe extern "C" {
    fn open(path: *const c_char, flags: c_int, ...) -> c_int;
    fn read(file: c_int, buffer: *mut u8, length: Length) -> Length;
    fn write(file: c_int, bytes: *const u8, length: Length) -> Length;
    safe fn exit(status: c_int) -> !;
}

/// On Windows it also asks for the bytes as they are, and not as text.
const READ_ONLY: c_int = if cfg!(windows) { 0x8000 } else { 0 };
const STDOUT: c_int = 1;

struct Stdout;

impl Write for Stdout {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        // SAFETY: the pointer and length are those of `text`.
        let written = unsafe { write(STDOUT, text.as_ptr(), text.len() as Length) };
        if written == text.len() as Length {
            Ok(())
        } else {
            Err(fmt::Error)
        }
    }
}

impl Shell for Stdout {
    fn print(&mut self, record: &Record<'_>) {
        if writeln!(self, "{record}").is_err() {
            exit(1);
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn main(count: c_int, arguments: *const *const c_char) -> c_int {
    static mut JOB: [u8; Job::MAX_BYTES] = [0; _];
    static mut MEMORY: Memory<HOSTED_MEMORY_BYTES> = Memory::ZEROED;
    let (job, memory) = (&raw mut JOB, &raw mut MEMORY);
    // SAFETY: `main` runs once, and nothing else names these.
    let (job, memory) = unsafe { (&mut *job, &mut *memory) };
    let mut length = 0;
    if count == 2 {
        // SAFETY: libc passes `count` strings, and `job` has room for what is asked for.
        length = unsafe {
            read(
                open(*arguments.add(1), READ_ONLY),
                job.as_mut_ptr(),
                job.len() as Length,
            )
        };
    }
    run_encoded(
        &job[..length.max(0) as usize],
        SCENES,
        &mut memory.0,
        &mut Stdout,
    );
    0
}

#[panic_handler]
fn panic(panic: &core::panic::PanicInfo<'_>) -> ! {
    Stdout.print(&Record::from_panic(panic));
    exit(101)
}

/// A prebuilt `core` refers to this, although nothing unwinds.
#[unsafe(no_mangle)]
extern "C" fn rust_eh_personality() {}

/// And a prebuilt `alloc`, which a mod needs, to this. Only the host uses the prebuilt ones.
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[unsafe(no_mangle)]
extern "C" fn _Unwind_Resume() -> ! {
    exit(101)
}
