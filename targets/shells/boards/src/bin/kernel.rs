//! The destruction kernel alone, in 64 KB of flash and 32 KB of RAM.

#![no_std]
#![no_main]

use core::mem::MaybeUninit;

use rubblestep::Kernel;
use rubblestep_conformance::{Memory, Record, SMALL_BYTES, run_small};

static mut KERNEL: MaybeUninit<Kernel<'static>> = MaybeUninit::uninit();
static mut MEMORY: Memory<SMALL_BYTES> = Memory::ZEROED;

#[cortex_m_rt::entry]
fn main() -> ! {
    let (kernel, memory) = (&raw mut KERNEL, &raw mut MEMORY);
    // SAFETY: `main` runs once, and nothing else names these.
    let (kernel, memory) = unsafe { (&mut *kernel, &mut *memory) };
    rubblestep_boards::run(|job, shell| run_small(job, kernel, memory, shell))
}

/// Ignores where and why, which lets the optimiser drop every panic's location and message.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    rubblestep_boards::stop(&Record::Failed {
        place: "cpu",
        reason: "panic",
    })
}
