//! The C interface as a static library. A panic goes to the caller's hook and never unwinds.

#![no_std]

use core::ffi::c_char;
use core::fmt::{self, Write};

use rubblestep_c as _;

unsafe extern "C" {
    fn rubble_panic_hook(message: *const c_char);
}

/// A message cut to fit, with its terminating zero always in place.
struct Message {
    bytes: [u8; 160],
    length: usize,
}

impl Write for Message {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let room = self.bytes.len() - 1 - self.length;
        let part = &text.as_bytes()[..text.floor_char_boundary(room)];
        self.bytes[self.length..][..part.len()].copy_from_slice(part);
        self.length += part.len();
        Ok(())
    }
}

#[panic_handler]
fn panic(panic: &core::panic::PanicInfo<'_>) -> ! {
    let mut message = Message {
        bytes: [0; _],
        length: 0,
    };
    _ = write!(message, "{panic}");
    // SAFETY: the header asks the caller to define this function, and the text ends in a zero.
    unsafe { rubble_panic_hook(message.bytes.as_ptr().cast()) };
    // The hook should not have returned, and there is nowhere safe to go.
    loop {
        core::hint::spin_loop();
    }
}

/// A prebuilt `core` refers to this, although nothing unwinds.
#[unsafe(no_mangle)]
extern "C" fn rust_eh_personality() {}
