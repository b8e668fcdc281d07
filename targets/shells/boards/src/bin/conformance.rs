//! Every scene, in 256 KB of RAM.

#![no_std]
#![no_main]

use rubblestep_conformance::{Memory, Record, run};
use rubblestep_scenes::SCENES;

#[cfg_attr(target_arch = "arm", cortex_m_rt::entry)]
#[cfg_attr(target_arch = "riscv32", riscv_rt::entry)]
fn main() -> ! {
    let memory = &raw mut MEMORY;
    // SAFETY: `main` runs once, and nothing else names this.
    let memory = unsafe { &mut (*memory).0 };
    rubblestep_boards::run(|job, shell| run(job, SCENES, memory, shell))
}

static mut MEMORY: Memory = Memory::ZEROED;

#[panic_handler]
fn panic(panic: &core::panic::PanicInfo<'_>) -> ! {
    rubblestep_boards::stop(&Record::from_panic(panic))
}
