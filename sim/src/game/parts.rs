//! A game's state as keyed runs of bytes.

use rubblestep_core::{Error, FieldPath};
use serde::{Deserialize, Serialize};

use crate::net::codec;

/// A part's key and length.
const HEAD_BYTES: usize = 12;

/// Collects the parts of a state.
#[derive(Debug)]
pub struct Parts<'b> {
    buffer: &'b mut [u8],
    len: usize,
    /// The key and the byte in it whose field is to be named.
    sought: Option<(u64, u32, &'b mut FieldPath)>,
}

/// One part of a state.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Part<'b> {
    /// What it was saved under.
    pub key: u64,
    /// Its postcard encoding.
    pub bytes: &'b [u8],
}

const FULL: Error = Error::Full(rubblestep_core::Resource::StateBytes);

impl<'b> Parts<'b> {
    pub(super) fn new(buffer: &'b mut [u8]) -> Self {
        Self {
            buffer,
            len: 0,
            sought: None,
        }
    }

    /// Also names the field that holds byte `at` of the part `key`.
    pub(super) fn naming(buffer: &'b mut [u8], key: u64, at: u32, path: &'b mut FieldPath) -> Self {
        Self {
            sought: Some((key, at, path)),
            ..Self::new(buffer)
        }
    }

    /// Adds a part. Keys must differ, and come in an order that depends on the state alone.
    pub fn put(&mut self, key: u64, value: &(impl Serialize + ?Sized)) -> Result<(), Error> {
        // Firmware has nobody to tell, and little flash.
        if cfg!(not(target_os = "none"))
            && let Some((_, at, path)) = self.sought.take_if(|it| it.0 == key)
        {
            super::locate::name_field(value, at, path);
        }
        let (head, body) = self.buffer[self.len..]
            .split_at_mut_checked(HEAD_BYTES)
            .ok_or(FULL)?;
        let len = codec::encode(value, body, FULL)?.len();
        head[..8].copy_from_slice(&key.to_le_bytes());
        head[8..].copy_from_slice(&(len as u32).to_le_bytes());
        self.len += HEAD_BYTES + len;
        Ok(())
    }

    pub(super) fn written(&self) -> usize {
        self.len
    }
}

impl<'b> Part<'b> {
    /// The value in it, which must use all of its bytes.
    pub fn decode<T: Deserialize<'b>>(&self) -> Result<T, Error> {
        codec::decode(self.bytes)
    }

    /// The parts that a [`Parts`] wrote.
    pub(super) fn all(mut written: &'b [u8]) -> impl Iterator<Item = Self> {
        core::iter::from_fn(move || {
            let (key, rest) = written.split_first_chunk()?;
            let (len, rest) = rest.split_first_chunk()?;
            let bytes;
            (bytes, written) = rest.split_at_checked(u32::from_le_bytes(*len) as usize)?;
            Some(Self {
                key: u64::from_le_bytes(*key),
                bytes,
            })
        })
    }
}
