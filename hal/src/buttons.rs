//! A player's input, read from pins.

use embedded_hal::digital::{InputPin, PinState};

/// Up to eight pins read as one byte, the first pin being the lowest bit.
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Buttons<P, const N: usize> {
    pins: [P; N],
    pressed_is_high: bool,
}

impl<P: InputPin, const N: usize> Buttons<P, N> {
    /// Buttons whose pins are at the level `pressed` while they are held down.
    pub fn new(pins: [P; N], pressed: PinState) -> Self {
        const { assert!(N <= 8, "one byte holds at most eight buttons") };
        Self {
            pins,
            pressed_is_high: pressed == PinState::High,
        }
    }

    /// One set bit for each button that is held down.
    pub fn read(&mut self) -> Result<u8, P::Error> {
        let mut held = 0;
        for (bit, pin) in self.pins.iter_mut().enumerate() {
            held |= u8::from(pin.is_high()? == self.pressed_is_high) << bit;
        }
        Ok(held)
    }
}
