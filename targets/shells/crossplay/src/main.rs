//! Kernel, physics, game and net on a Cortex-M4: it joins the host at the other end of its serial
//! port, and plays.

#![no_std]
#![no_main]

mod uart;

use rubblestep_conformance::crossplay::{DATAGRAM_BYTES, Place, Role, Side};
use rubblestep_example_game::Quarry;
use rubblestep_hal::{SerialLink, serial_buffer_bytes};

use crate::uart::Uart;

static mut PLACE: Place<'static, Quarry> = Place::uninit();
static mut MEMORY: [u8; Role::Board.bytes::<Quarry>()] = [0; _];

#[cortex_m_rt::entry]
fn main() -> ! {
    rubblestep_bare::paint_stack();
    stop(play().err().unwrap_or("the game is over"))
}

fn play() -> Result<(), &'static str> {
    let buffer = &mut [0; serial_buffer_bytes(DATAGRAM_BYTES)];
    let link = &mut SerialLink::new(Uart::open(), DATAGRAM_BYTES, buffer).ok_or("no link")?;
    let (place, memory) = (&raw mut PLACE, &raw mut MEMORY);
    // SAFETY: this runs once, and nothing else names these.
    let (place, memory) = unsafe { (&mut *place, &mut *memory) };
    let mut board = Side::new(Role::Board, place, memory, &mut [])?;
    while board.take_turn(link)? {}
    let mut ending = board.ending();
    ending.stack = Some(rubblestep_bare::peak_stack());
    ending.send(link)
}

/// Says why on the emulator's standard error, and ends it.
fn stop(reason: &str) -> ! {
    if let Ok(mut errors) = semihosting::io::stderr() {
        semihosting::io::Write::write_all(&mut errors, reason.as_bytes()).ok();
    }
    semihosting::process::exit(0)
}

/// Ignores where and why, which lets the optimiser drop every panic's location and message.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    stop("panic")
}

#[cortex_m_rt::exception(trampoline = false)]
unsafe fn HardFault() -> ! {
    stop("hard fault")
}
