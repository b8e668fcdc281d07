//! The timer and the fault handler of the Cortex-M boards.

use cortex_m::peripheral::SYST;
use cortex_m::peripheral::syst::SystClkSource;
use rubblestep_conformance::Record;
use rubblestep_hal::{Clock, Counter, Micros};

/// The micro:bit's clock, or that of the MPS2.
const MEGAHERTZ: u64 = if cfg!(target_has_atomic = "32") {
    25
} else {
    16
};
const MASK: u32 = 0xFF_FFFF;

/// SysTick, widened. It must be read at least every 0.6 seconds.
pub(crate) struct Timer {
    last: u32,
    ticks: u64,
}

impl Timer {
    pub(crate) fn start() -> Self {
        let mut systick = cortex_m::Peripherals::take()
            .expect("there is one timer")
            .SYST;
        systick.set_clock_source(SystClkSource::Core);
        systick.set_reload(MASK);
        systick.clear_current();
        systick.enable_counter();
        Self {
            last: SYST::get_current(),
            ticks: 0,
        }
    }

    fn ticks(&mut self) -> u64 {
        let now = SYST::get_current();
        self.ticks += u64::from(self.last.wrapping_sub(now) & MASK);
        self.last = now;
        self.ticks
    }
}

impl Clock for Timer {
    const COUNTER: Counter = Counter::Instructions;

    fn now(&mut self) -> Micros {
        Micros(self.ticks() / MEGAHERTZ)
    }

    /// With `-icount shift=0`, QEMU runs one instruction a nanosecond.
    fn cycles(&mut self) -> u64 {
        self.ticks() * (2000 / MEGAHERTZ) / 2
    }
}

#[cortex_m_rt::exception(trampoline = false)]
unsafe fn HardFault() -> ! {
    crate::stop(&Record::Failed {
        place: "cpu",
        reason: "hard fault",
    })
}
