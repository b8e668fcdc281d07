//! Datagrams over a byte stream.
//!
//! A frame is a zero, the COBS encoding of the datagram and its CRC-32C (little-endian), and
//! another zero. The leading zero ends whatever noise came before, so noise between frames costs
//! nothing and noise inside a frame costs only that frame.

use cobs::CobsEncoder;
use crc::{CRC_32_ISCSI, Crc};
use embedded_io::{Error, ErrorKind, Read, ReadReady, Write};

use crate::link::{Link, LinkError, Received, deliver};

static CRC: Crc<u32> = Crc::<u32>::new(&CRC_32_ISCSI);
const CRC_BYTES: usize = 4;

/// The size of the buffer that a [`SerialLink`] needs for datagrams of up to `max_datagram` bytes.
pub const fn serial_buffer_bytes(max_datagram: usize) -> usize {
    // One spare byte a frame: the encoder opens a new block as soon as it has filled one.
    2 * (cobs::max_encoding_length(max_datagram + CRC_BYTES) + 1)
}

/// The bytes of datagrams that a line of `baud` carries in a second: the most that a room's
/// `send_rate` should be.
pub const fn serial_send_rate(baud: u32) -> u32 {
    // Ten bits for each byte, and a third of those for the framing of short datagrams.
    baud / 15
}

/// A link to the one peer at the other end of a serial port.
///
/// Sending waits until the port has taken the frame and flushed it. The port should buffer what arrives between
/// two calls of [`Link::receive`]; bytes that it loses are treated as noise.
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct SerialLink<'a, P> {
    port: P,
    max_datagram: usize,
    outgoing: &'a mut [u8],
    incoming: &'a mut [u8],
    /// Bytes since the last zero. It passes the length of `incoming` in a frame that is too long.
    received: usize,
    damaged: u32,
    flushes: bool,
}

impl<'a, P> SerialLink<'a, P> {
    /// Wraps `port`, or gives `None` if `buffer` is shorter than [`serial_buffer_bytes`] asks.
    pub fn new(port: P, max_datagram: usize, buffer: &'a mut [u8]) -> Option<Self> {
        let bytes = (max_datagram < buffer.len() / 2).then(|| serial_buffer_bytes(max_datagram))?;
        let (outgoing, incoming) = buffer.get_mut(..bytes)?.split_at_mut(bytes / 2);
        Some(Self {
            port,
            max_datagram,
            outgoing,
            incoming,
            received: 0,
            damaged: 0,
            flushes: true,
        })
    }

    /// Never flushes the port, for one that sends what it is given by itself, as a UART with a
    /// buffer or DMA does. Flushing that waits for the last bit: 23 ms for 256 bytes at 115,200 baud.
    #[must_use]
    pub fn without_flush(self) -> Self {
        let flushes = false;
        Self { flushes, ..self }
    }

    /// How many frames were dropped as damaged or too long, and how often the port reported noise.
    pub fn damaged_frames(&self) -> u32 {
        self.damaged
    }

    /// Gives the port back.
    pub fn into_port(self) -> P {
        self.port
    }

    /// Takes in one byte. If it ends a sound frame, copies the datagram out and gives its length.
    fn accept(&mut self, byte: u8, buffer: &mut [u8]) -> Option<usize> {
        if byte != 0 {
            if let Some(place) = self.incoming.get_mut(self.received) {
                *place = byte;
            }
            self.received = self.received.saturating_add(1);
            return None;
        }
        let received = core::mem::take(&mut self.received);
        if received == 0 {
            return None;
        }
        let datagram = self.incoming.get_mut(..received).and_then(unframe);
        let length = datagram.and_then(|datagram| deliver(datagram, buffer));
        self.damaged = self.damaged.saturating_add(length.is_none().into());
        length
    }
}

/// The kinds that embedded-io has left for a line's faults.
fn is_noise(kind: ErrorKind) -> bool {
    use ErrorKind::*;
    matches!(kind, Other | InvalidData | Interrupted | OutOfMemory)
}

fn frame<'a>(datagram: &[u8], buffer: &'a mut [u8]) -> Option<&'a [u8]> {
    let mut encoder = CobsEncoder::new(buffer);
    encoder.push(datagram).ok()?;
    encoder.push(&CRC.checksum(datagram).to_le_bytes()).ok()?;
    let length = encoder.finalize();
    buffer.get(..length)
}

fn unframe(frame: &mut [u8]) -> Option<&[u8]> {
    let length = cobs::decode_in_place(frame).ok()?;
    let (datagram, checksum) = frame[..length].split_last_chunk::<CRC_BYTES>()?;
    (CRC.checksum(datagram).to_le_bytes() == *checksum).then_some(datagram)
}

impl<P: Read + ReadReady + Write> Link for SerialLink<'_, P> {
    type Address = ();
    type Error = P::Error;

    fn max_datagram(&self) -> usize {
        self.max_datagram
    }

    fn send(&mut self, (): (), datagram: &[u8]) -> Result<(), LinkError<P::Error>> {
        if datagram.len() > self.max_datagram {
            return Err(LinkError::TooLong);
        }
        let frame = frame(datagram, self.outgoing).ok_or(LinkError::TooLong)?;
        for part in [&[0], frame, &[0]] {
            self.port.write_all(part).map_err(LinkError::Device)?;
        }
        match self.flushes {
            true => self.port.flush().map_err(LinkError::Device),
            false => Ok(()),
        }
    }

    /// A UART reports noise, a bad stop bit and an overrun as errors. Those count as damage, and any
    /// other error leaves the link fit for the next call.
    fn receive(&mut self, buffer: &mut [u8]) -> Received<(), P::Error> {
        // Bounded, so that a line that babbles cannot hold up the caller's tick.
        for _ in 0..4 * self.incoming.len() {
            let mut byte = [0];
            let read = (self.port.read_ready())
                .and_then(|ready| ready.then(|| self.port.read(&mut byte)).transpose());
            match read {
                Ok(None) => break,
                Ok(Some(0)) => return Err(LinkError::Closed),
                Ok(Some(_)) => {
                    if let Some(length) = self.accept(byte[0], buffer) {
                        return Ok(Some(((), length)));
                    }
                }
                // If a byte of a frame went with it, that frame's checksum fails.
                Err(error) if is_noise(error.kind()) => {
                    self.damaged = self.damaged.saturating_add(1)
                }
                Err(error) => return Err(LinkError::Device(error)),
            }
        }
        Ok(None)
    }
}
