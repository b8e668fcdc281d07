//! The destruction kernel alone, in 64 KB of flash and 32 KB of RAM.

#![no_std]
#![no_main]

use rubblestep_conformance::{Memory, Record, SMALL, SMALL_BYTES};

#[cortex_m_rt::entry]
fn main() -> ! {
    let memory = &raw mut MEMORY;
    // SAFETY: `main` runs once, and nothing else names this.
    rubblestep_boards::run(&[SMALL], unsafe { &mut (*memory).0 })
}

static mut MEMORY: Memory<SMALL_BYTES> = Memory::ZEROED;

/// Ignores where and why, which lets the optimiser drop every panic's location and message.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    rubblestep_boards::stop(&Record::Failed {
        place: "cpu",
        reason: "panic",
    })
}
