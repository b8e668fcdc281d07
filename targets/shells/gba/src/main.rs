//! The conformance program as a Game Boy Advance cartridge, printing to mGBA's debug port.

#![no_std]
#![no_main]

use core::fmt::{self, Write};

use rubblestep_conformance::{Memory, Record, Shell, run_encoded};
use rubblestep_hal::Counter;
use rubblestep_scenes::SCENES;

core::arch::global_asm!(include_str!("start.s"));

/// A 16-bit hardware register.
#[derive(Clone, Copy)]
struct Register(usize);

impl Register {
    fn get(self) -> u16 {
        // SAFETY: only the constants below are registers, and each is mapped.
        unsafe { (self.0 as *const u16).read_volatile() }
    }

    fn set(self, value: u16) {
        // SAFETY: as in `get`.
        unsafe { (self.0 as *mut u16).write_volatile(value) }
    }
}

const TIMER_LOW: Register = Register(0x400_0108);
const TIMER_LOW_CONTROL: Register = Register(0x400_010A);
const TIMER_HIGH: Register = Register(0x400_010C);
const TIMER_HIGH_CONTROL: Register = Register(0x400_010E);
const WAIT_STATES: Register = Register(0x400_0204);
const DEBUG_SEND: Register = Register(0x4FF_F700);
const DEBUG_ENABLE: Register = Register(0x4FF_F780);
const DEBUG_TEXT: *mut u8 = 0x4FF_F600 as _;
const DEBUG_TEXT_BYTES: usize = 255;

const TIMER_ON: u16 = 0x80;
const TIMER_CASCADE: u16 = 0x04;
/// The timings and prefetch that ordinary cartridges ask for.
const USUAL_WAIT_STATES: u16 = 0x4317;
const DEBUG_KEY: u16 = 0xC0DE;
const SEND_AS_INFO: u16 = 0x103;

#[derive(Default)]
struct Console {
    column: usize,
    cycles: u64,
}

impl Write for Console {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for byte in text.bytes().take(DEBUG_TEXT_BYTES - self.column) {
            // SAFETY: the column is inside the port's buffer.
            unsafe { DEBUG_TEXT.add(self.column).write_volatile(byte) };
            self.column += 1;
        }
        Ok(())
    }
}

impl Shell for Console {
    fn print(&mut self, record: &Record<'_>) {
        self.column = 0;
        _ = write!(self, "{record}");
        DEBUG_SEND.set(SEND_AS_INFO);
    }

    fn counter(&self) -> Option<Counter> {
        Some(Counter::Cycles)
    }

    /// Widens two chained timers, which wrap together every 256 seconds.
    fn cycles(&mut self) -> u64 {
        loop {
            let (high, low) = (TIMER_HIGH.get(), TIMER_LOW.get());
            if high == TIMER_HIGH.get() {
                let now = u32::from(high) << 16 | u32::from(low);
                self.cycles += u64::from(now.wrapping_sub(self.cycles as u32));
                return self.cycles;
            }
        }
    }

    fn peak_stack(&mut self) -> Option<u32> {
        Some(rubblestep_bare::peak_stack())
    }
}

#[unsafe(no_mangle)]
extern "C" fn main() -> ! {
    static mut MEMORY: Memory = Memory::ZEROED;
    let memory = &raw mut MEMORY;
    // SAFETY: `main` runs once, and nothing else names this.
    let memory = unsafe { &mut *memory };
    WAIT_STATES.set(USUAL_WAIT_STATES);
    DEBUG_ENABLE.set(DEBUG_KEY);
    TIMER_HIGH_CONTROL.set(TIMER_ON | TIMER_CASCADE);
    TIMER_LOW_CONTROL.set(TIMER_ON);
    rubblestep_bare::paint_stack();
    run_encoded(
        rubblestep_bare::job(),
        SCENES,
        &mut memory.0,
        &mut Console::default(),
    );
    halt()
}

/// A cartridge cannot exit: the rig ends the emulator once it has read the last record.
fn halt() -> ! {
    loop {
        core::hint::spin_loop();
    }
}

#[panic_handler]
fn panic(panic: &core::panic::PanicInfo<'_>) -> ! {
    Console::default().print(&Record::from_panic(panic));
    halt()
}
