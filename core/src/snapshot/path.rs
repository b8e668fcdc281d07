//! The name of a field within a game's state.

use core::fmt;

/// A name such as `players[2].health`, cut short at 63 bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct FieldPath {
    bytes: [u8; 63],
    len: u8,
}

impl FieldPath {
    /// No name. Write to it with [`fmt::Write`].
    #[doc(hidden)]
    pub const EMPTY: Self = Self {
        bytes: [0; _],
        len: 0,
    };

    /// The name.
    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.bytes[..self.len.into()]).unwrap_or_default()
    }
}

impl fmt::Write for FieldPath {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let room = &mut self.bytes[self.len.into()..];
        let len = text.floor_char_boundary(room.len());
        room[..len].copy_from_slice(&text.as_bytes()[..len]);
        self.len += len as u8;
        Ok(())
    }
}

impl fmt::Debug for FieldPath {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(out)
    }
}
