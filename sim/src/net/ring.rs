//! Ring buffers that hold the latest part of an endless byte stream, and length-prefixed records
//! in them. An offset counts bytes from the start of the stream, and never wraps.

use core::ops::Range;

use serde::Serialize;

/// The longest record, with its length.
pub const RECORD_BYTES: usize = 1024;
/// Offsets from a peer are refused above this, so that no sum of them overflows.
pub const MAX_OFFSET: u64 = 1 << 56;

/// Holds one record while it is read or written.
pub type RecordBuffer = [u8; RECORD_BYTES];

/// The bytes are not a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Malformed;

fn split(ring: &[u8], at: u64, len: usize) -> (usize, usize) {
    let start = (at % ring.len() as u64) as usize;
    (start, len.min(ring.len() - start))
}

pub fn write(ring: &mut [u8], at: u64, bytes: &[u8]) {
    let (start, first) = split(ring, at, bytes.len());
    ring[start..start + first].copy_from_slice(&bytes[..first]);
    ring[..bytes.len() - first].copy_from_slice(&bytes[first..]);
}

pub fn read(ring: &[u8], at: u64, bytes: &mut [u8]) {
    let (start, first) = split(ring, at, bytes.len());
    let (front, back) = bytes.split_at_mut(first);
    front.copy_from_slice(&ring[start..start + first]);
    back.copy_from_slice(&ring[..back.len()]);
}

/// Encodes `value` behind its length, which takes one byte below 128 and otherwise two.
pub fn encode<'s>(value: &impl Serialize, buffer: &'s mut RecordBuffer) -> &'s [u8] {
    let len = postcard::to_slice(value, &mut buffer[2..]).map_or(0, |body| body.len());
    debug_assert!(len > 0, "payloads are bounded so that every record fits");
    if len < 0x80 {
        buffer[1] = len as u8;
        &buffer[1..2 + len]
    } else {
        buffer[..2].copy_from_slice(&(0x8000 | len as u16).to_be_bytes());
        &buffer[..2 + len]
    }
}

/// Where the body of the first record in `held` lies, if all of it has come.
fn locate(ring: &[u8], held: Range<u64>) -> Result<Option<Range<u64>>, Malformed> {
    let mut head = [0; 2];
    read(ring, held.start, &mut head);
    let (start, len) = match head[0] {
        ..0x80 => (held.start + 1, head[0].into()),
        _ => (held.start + 2, u16::from_be_bytes(head) & 0x7FFF),
    };
    if start > held.end {
        Ok(None)
    } else if usize::from(len) > RECORD_BYTES - 2 {
        Err(Malformed)
    } else {
        Ok(Some(start..start + u64::from(len)).filter(|body| body.end <= held.end))
    }
}

/// The body of the first record in `held` and the offset after it, if all of it has come.
pub fn record<'s>(
    ring: &[u8],
    held: Range<u64>,
    buffer: &'s mut RecordBuffer,
) -> Result<Option<(&'s [u8], u64)>, Malformed> {
    Ok(locate(ring, held)?.map(|body| {
        let bytes = &mut buffer[..(body.end - body.start) as usize];
        read(ring, body.start, bytes);
        (&*bytes, body.end)
    }))
}
