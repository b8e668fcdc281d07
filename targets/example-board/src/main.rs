//! The conformance program on an MPS2 board, printing text to its serial port.

#![no_std]
#![no_main]

use core::fmt::{self, Write};

use rubblestep_conformance::{Memory, Record, SCENES, Shell, run_encoded};

/// The rig names the job's file while it builds.
static JOB: &[u8] = include_bytes!(env!("RUBBLESTEP_JOB"));
static mut MEMORY: Memory = Memory::ZEROED;

const UART_DATA: *mut u32 = 0x4000_4000 as _;
const UART_STATE: *mut u32 = 0x4000_4004 as _;
const UART_CONTROL: *mut u32 = 0x4000_4008 as _;
const UART_DIVIDER: *mut u32 = 0x4000_4010 as _;

struct Uart;

impl Write for Uart {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for byte in text.bytes() {
            // SAFETY: these are the port's registers, and nothing else uses them.
            unsafe {
                while UART_STATE.read_volatile() & 1 != 0 {}
                UART_DATA.write_volatile(byte.into());
            }
        }
        Ok(())
    }
}

impl Shell for Uart {
    fn print(&mut self, record: &Record<'_>) {
        _ = write!(self, "{record}\r\n");
    }
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let memory = &raw mut MEMORY;
    // SAFETY: as above; and `main` runs once, so this is the only reference to the memory.
    let memory = unsafe {
        UART_DIVIDER.write_volatile(25_000_000 / 115_200);
        UART_CONTROL.write_volatile(1);
        &mut *memory
    };
    run_encoded(JOB, SCENES, &mut memory.0, &mut Uart);
    halt()
}

#[panic_handler]
fn panic(panic: &core::panic::PanicInfo<'_>) -> ! {
    Uart.print(&Record::from_panic(panic));
    halt()
}

fn halt() -> ! {
    loop {
        core::hint::spin_loop();
    }
}
