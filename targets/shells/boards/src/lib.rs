//! The shell for QEMU's Cortex-M and RISC-V boards. It logs through defmt, over semihosting.

#![no_std]

#[cfg_attr(target_arch = "arm", path = "cortex_m.rs")]
#[cfg_attr(target_arch = "riscv32", path = "riscv.rs")]
mod chip;

use defmt_semihosting as _;
use rubblestep_conformance::{Job, Record, Shell};
use rubblestep_hal::{Clock, Counter};

struct Board(chip::Timer);

impl Shell for Board {
    fn print(&mut self, record: &Record<'_>) {
        defmt::println!("{}", record);
    }

    fn counter(&self) -> Option<Counter> {
        Some(chip::Timer::COUNTER)
    }

    fn cycles(&mut self) -> u64 {
        self.0.cycles()
    }

    fn peak_stack(&mut self) -> Option<u32> {
        Some(rubblestep_bare::peak_stack())
    }
}

/// Hands `work` the job in flash and the shell, and then ends the emulator.
pub fn run(work: impl FnOnce(&Job<'_>, &mut dyn Shell)) -> ! {
    rubblestep_bare::paint_stack();
    let job = Job::decode(rubblestep_bare::job()).unwrap_or_else(|| stop(&Record::NO_JOB));
    work(&job, &mut Board(chip::Timer::start()));
    semihosting::process::exit(0)
}

/// Prints the last record of a run that went wrong, and ends the emulator.
pub fn stop(record: &Record<'_>) -> ! {
    defmt::println!("{}", record);
    semihosting::process::exit(1)
}
