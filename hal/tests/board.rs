//! Pacing and buttons, on mock hardware.

use std::cell::Cell;
use std::convert::Infallible;

use embedded_hal::delay::DelayNs;
use embedded_hal::digital::{ErrorType, InputPin, PinState};
use rubblestep_hal::{Buttons, Clock, Counter, Micros, Pacer};

struct Nanos<'a>(&'a Cell<u64>);

impl Clock for Nanos<'_> {
    const COUNTER: Counter = Counter::Nanoseconds;

    fn now(&mut self) -> Micros {
        Micros(self.0.get() / 1000)
    }

    fn cycles(&mut self) -> u64 {
        self.0.get()
    }
}

impl DelayNs for Nanos<'_> {
    fn delay_ns(&mut self, nanoseconds: u32) {
        self.0.set(self.0.get() + u64::from(nanoseconds));
    }
}

#[test]
fn an_hour_at_60_hz_does_not_drift() {
    let time = Cell::new(0);
    let mut pacer = Pacer::new(60.try_into().unwrap(), Micros::ZERO);
    for _ in 0..60 * 3600 {
        Nanos(&time).delay_ms(3);
        assert_eq!(pacer.wait(&mut Nanos(&time), &mut Nanos(&time)), 1);
    }
    assert_eq!(time.get(), 3600 * 1_000_000_000);
}

#[test]
fn a_slow_tick_is_made_up_for() {
    let mut pacer = Pacer::new(20.try_into().unwrap(), Micros::SECOND);
    assert_eq!(pacer.poll(Micros::ZERO), 0);
    assert_eq!(pacer.poll(Micros::from_millis(1170)), 3);
    assert_eq!(pacer.poll(Micros::from_millis(1199)), 0);
    assert_eq!(pacer.deadline(), Micros::from_millis(1200));
}

struct High(bool);

impl ErrorType for High {
    type Error = Infallible;
}

impl InputPin for High {
    fn is_high(&mut self) -> Result<bool, Infallible> {
        Ok(self.0)
    }

    fn is_low(&mut self) -> Result<bool, Infallible> {
        Ok(!self.0)
    }
}

#[test]
fn the_first_pin_is_the_lowest_bit() {
    let pins = || [true, true, false, true, false].map(High);
    assert_eq!(Buttons::new(pins(), PinState::High).read(), Ok(0b01011));
    assert_eq!(Buttons::new(pins(), PinState::Low).read(), Ok(0b10100));
}
