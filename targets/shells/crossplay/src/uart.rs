//! The first serial port of the MPS2 board.

use core::convert::Infallible;

use embedded_io::{ErrorType, Read, ReadReady, Write};

const DATA: *mut u32 = 0x4000_4000 as _;
const STATE: *mut u32 = 0x4000_4004 as _;
const CONTROL: *mut u32 = 0x4000_4008 as _;
const DIVIDER: *mut u32 = 0x4000_4010 as _;

/// Bits of both `STATE`, where they mean that a byte is waiting, and `CONTROL`, where they enable.
const SENDING: u32 = 1;
const RECEIVING: u32 = 2;

/// It holds one byte. QEMU keeps back the rest; hardware would need an interrupt and a buffer.
pub struct Uart(());

impl Uart {
    pub fn open() -> Self {
        // SAFETY: these are the port's registers, and nothing else uses them.
        unsafe {
            DIVIDER.write_volatile(25_000_000 / 115_200);
            CONTROL.write_volatile(SENDING | RECEIVING);
            // Tells QEMU to hand over what came before the port was open.
            DATA.read_volatile();
        }
        Self(())
    }

    fn holds(&self, direction: u32) -> bool {
        // SAFETY: as in `open`.
        unsafe { STATE.read_volatile() & direction != 0 }
    }
}

impl ErrorType for Uart {
    type Error = Infallible;
}

impl ReadReady for Uart {
    fn read_ready(&mut self) -> Result<bool, Infallible> {
        Ok(self.holds(RECEIVING))
    }
}

impl Read for Uart {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Infallible> {
        let Some(byte) = buffer.first_mut() else {
            return Ok(0);
        };
        while !self.holds(RECEIVING) {}
        // SAFETY: as in `open`.
        *byte = unsafe { DATA.read_volatile() } as u8;
        Ok(1)
    }
}

impl Write for Uart {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, Infallible> {
        for &byte in bytes {
            self.flush()?;
            // SAFETY: as in `open`.
            unsafe { DATA.write_volatile(byte.into()) };
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> Result<(), Infallible> {
        while self.holds(SENDING) {}
        Ok(())
    }
}
