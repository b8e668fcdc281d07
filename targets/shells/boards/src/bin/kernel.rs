//! The destruction kernel alone, in 64 KB of flash and 32 KB of RAM.

#![no_std]
#![no_main]

use rubblestep_conformance::{Memory, SMALL, SMALL_BYTES};

#[cortex_m_rt::entry]
fn main() -> ! {
    let memory = &raw mut MEMORY;
    // SAFETY: `main` runs once, and nothing else names this.
    rubblestep_boards::run(&[SMALL], unsafe { &mut (*memory).0 })
}

static mut MEMORY: Memory<SMALL_BYTES> = Memory::ZEROED;
