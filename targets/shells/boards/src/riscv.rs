//! The timer and the fault handler of the RISC-V board.

use rubblestep_conformance::Record;
use rubblestep_hal::{Clock, Counter, Micros};

/// The count of retired instructions.
pub(crate) struct Timer;

impl Timer {
    pub(crate) fn start() -> Self {
        Self
    }
}

impl Clock for Timer {
    const COUNTER: Counter = Counter::Instructions;

    /// With `-icount shift=0`, QEMU runs one instruction a nanosecond.
    fn now(&mut self) -> Micros {
        Micros(self.cycles() / 1000)
    }

    fn cycles(&mut self) -> u64 {
        riscv::register::minstret::read64()
    }
}

#[unsafe(export_name = "ExceptionHandler")]
extern "C" fn exception(_: &riscv_rt::TrapFrame) -> ! {
    crate::stop(&Record::Failed {
        place: "cpu",
        reason: "exception",
    })
}
