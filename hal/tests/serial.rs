//! Framing on a noisy line.

use std::collections::VecDeque;
use std::convert::Infallible;

use embedded_io::ErrorKind;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rubblestep_hal::{Link, LinkError, SerialLink, serial_buffer_bytes};

const MAX: usize = 600;

/// Reads back what was written to it, and takes only a few bytes at a time.
struct Line(VecDeque<u8>);

impl embedded_io::ErrorType for Line {
    type Error = Infallible;
}

impl embedded_io::Read for Line {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Infallible> {
        buffer[0] = self.0.pop_front().expect("this read would have blocked");
        Ok(1)
    }
}

impl embedded_io::ReadReady for Line {
    fn read_ready(&mut self) -> Result<bool, Infallible> {
        Ok(!self.0.is_empty())
    }
}

impl embedded_io::Write for Line {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, Infallible> {
        self.0.extend(bytes.iter().take(3));
        Ok(bytes.len().min(3))
    }

    fn flush(&mut self) -> Result<(), Infallible> {
        Ok(())
    }
}

fn framed(datagram: &[u8]) -> Vec<u8> {
    let mut buffer = vec![0; serial_buffer_bytes(datagram.len())];
    let mut link = SerialLink::new(Line([].into()), datagram.len(), &mut buffer).unwrap();
    link.send((), datagram).unwrap();
    link.into_port().0.into()
}

fn received(bytes: &[u8]) -> (Vec<Vec<u8>>, u32) {
    let mut buffer = [0; serial_buffer_bytes(MAX)];
    let mut link = SerialLink::new(Line(bytes.to_vec().into()), MAX, &mut buffer).unwrap();
    let (mut datagram, mut all) = ([0; MAX], Vec::new());
    for _ in 0..bytes.len() {
        if let Some(((), length)) = link.receive(&mut datagram).unwrap() {
            all.push(datagram[..length].to_vec());
        }
    }
    (all, link.damaged_frames())
}

#[test]
fn a_frame_is_cobs_around_the_catalogued_crc() {
    assert_eq!(framed(b"123456789"), b"\0\x0e123456789\x83\x92\x06\xe3\0");
}

#[test]
fn every_length_fits_the_buffer_that_was_asked_for() {
    for length in 0..=MAX {
        for fill in [0, 0xff] {
            let datagram = vec![fill; length];
            assert_eq!(received(&framed(&datagram)), (vec![datagram], 0));
        }
    }
}

#[test]
fn any_flipped_bit_costs_only_its_frame() {
    let first = framed(b"the\0wall");
    for bit in 0..8 * first.len() {
        let mut line = [first.clone(), framed(b"next")].concat();
        line[bit / 8] ^= 1 << (bit % 8);
        let (datagrams, damaged) = received(&line);
        assert_eq!(datagrams, [b"next"], "bit {bit}");
        assert!(damaged > 0);
    }
}

#[test]
fn what_is_too_long_is_refused_or_dropped() {
    let line = [framed(&[1; MAX + 1]), framed(&[1; 9 * MAX]), framed(b"ok")].concat();
    assert_eq!(received(&line), (vec![b"ok".to_vec()], 2));

    let mut buffer = [0; serial_buffer_bytes(4)];
    assert!(SerialLink::new((), 5, &mut buffer).is_none());
    assert!(SerialLink::new((), usize::MAX, &mut buffer).is_none());
    let mut link = SerialLink::new(Line([].into()), 4, &mut buffer).unwrap();
    assert_eq!(link.send((), b"12345"), Err(LinkError::TooLong));
}

#[test]
fn a_babbling_line_does_not_hold_the_caller() {
    let mut buffer = [0; serial_buffer_bytes(16)];
    let mut link = SerialLink::new(Line(vec![7; 10_000].into()), 16, &mut buffer).unwrap();
    assert_eq!(link.receive(&mut [0; 16]), Ok(None));
    assert!(link.into_port().0.len() > 9_000);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..Default::default() })]

    #[test]
    fn noise_between_frames_loses_nothing(
        parts in vec((vec(any::<u8>(), 0..900), vec(any::<u8>(), 0..MAX)), 1..6),
    ) {
        let line: Vec<u8> = parts.iter().flat_map(|(noise, sent)| [noise.clone(), framed(sent)].concat()).collect();
        let sent: Vec<_> = parts.into_iter().map(|(_, sent)| sent).collect();
        prop_assert_eq!(received(&line).0, sent);
    }
}

/// Reports its faults as read errors, in place of a byte, and counts the waits for it to drain.
struct Uart {
    line: VecDeque<Result<u8, ErrorKind>>,
    flushes: u32,
}

impl embedded_io::ErrorType for Uart {
    type Error = ErrorKind;
}

impl embedded_io::Read for Uart {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, ErrorKind> {
        buffer[0] = self.line.pop_front().unwrap()?;
        Ok(1)
    }
}

impl embedded_io::ReadReady for Uart {
    fn read_ready(&mut self) -> Result<bool, ErrorKind> {
        Ok(!self.line.is_empty())
    }
}

impl embedded_io::Write for Uart {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, ErrorKind> {
        Ok(bytes.len())
    }

    fn flush(&mut self) -> Result<(), ErrorKind> {
        self.flushes += 1;
        Ok(())
    }
}

#[test]
fn a_uarts_noise_costs_its_frame_and_only_a_dead_port_is_an_error() {
    let frames = [&b"first"[..], b"second"].map(framed).concat();
    let mut line: VecDeque<_> = frames.into_iter().map(Ok).collect();
    line[3] = Err(ErrorKind::Other);
    line.push_back(Err(ErrorKind::NotConnected));
    let (buffer, datagram) = (&mut [0; serial_buffer_bytes(MAX)], &mut [0; MAX]);
    let mut link = SerialLink::new(Uart { line, flushes: 0 }, MAX, buffer).unwrap();
    assert_eq!(link.receive(datagram), Ok(Some(((), 6))));
    assert_eq!((&datagram[..6], link.damaged_frames()), (&b"second"[..], 2));
    assert_eq!(
        link.receive(datagram),
        Err(LinkError::Device(ErrorKind::NotConnected))
    );

    link.send((), b"waits").unwrap();
    let mut link = link.without_flush();
    link.send((), b"does not").unwrap();
    assert_eq!(link.into_port().flushes, 1);
}
