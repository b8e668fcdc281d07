//! The format's primitive values, read with every length checked.

use crate::{Error, Result};

/// The unread part of a file or chunk, which knows its place in the file.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cursor<'a> {
    pub rest: &'a [u8],
    pub offset: usize,
}

/// A checked list of keys and values, left in the file's bytes.
#[derive(Clone, Copy)]
pub(crate) struct Dictionary<'a> {
    entries: Cursor<'a>,
    count: usize,
}

impl<'a> Cursor<'a> {
    pub fn error(&self, cause: impl Into<String>) -> Error {
        Error::at(self.offset, cause)
    }

    /// Splits off the next `length` bytes.
    pub fn take(&mut self, length: usize, what: &str) -> Result<Self> {
        let Some((taken, rest)) = self.rest.split_at_checked(length) else {
            let left = self.rest.len();
            return Err(self.error(format!(
                "cut short: {what} needs {length} bytes, {left} left"
            )));
        };
        let taken = Self {
            rest: taken,
            offset: self.offset,
        };
        *self = Self {
            rest,
            offset: self.offset + length,
        };
        Ok(taken)
    }

    pub fn word(&mut self, what: &str) -> Result<[u8; 4]> {
        let bytes = self.take(4, what)?.rest;
        Ok([bytes[0], bytes[1], bytes[2], bytes[3]])
    }

    pub fn u32(&mut self, what: &str) -> Result<u32> {
        self.word(what).map(u32::from_le_bytes)
    }

    /// A count of things that take at least `each` bytes, refused if they cannot all be there.
    pub fn count(&mut self, each: usize, what: &str) -> Result<usize> {
        let start = *self;
        let count = self.u32(what)? as usize;
        let room = self.rest.len() / each;
        if count > room {
            return Err(start.error(format!("{count} {what} are declared, with room for {room}")));
        }
        Ok(count)
    }

    pub fn string(&mut self) -> Result<&'a [u8]> {
        let length = self.u32("a string's length")?;
        Ok(self.take(length as usize, "a string")?.rest)
    }

    pub fn dictionary(&mut self) -> Result<Dictionary<'a>> {
        let count = self.count(8, "attributes")?;
        let entries = *self;
        for _ in 0..2 * count {
            self.string()?;
        }
        Ok(Dictionary { entries, count })
    }
}

impl<'a> Dictionary<'a> {
    pub fn get(self, key: &str) -> Option<&'a [u8]> {
        let mut entries = self.entries;
        (0..self.count)
            .map_while(|_| Some((entries.string().ok()?, entries.string().ok()?)))
            .find_map(|(found, value)| (found == key.as_bytes()).then_some(value))
    }

    pub fn hidden(self) -> bool {
        self.get("_hidden") == Some(b"1")
    }

    /// A value of `N` whole numbers with spaces between.
    pub fn numbers<const N: usize>(self, key: &str) -> Result<Option<[i32; N]>> {
        let parse = |value| {
            let words = str::from_utf8(value)
                .ok()?
                .split_ascii_whitespace()
                .take(N + 1);
            words
                .map(|word| word.parse().ok())
                .collect::<Option<Vec<_>>>()?
                .try_into()
                .ok()
        };
        let refuse = || self.error(format!("attribute {key} must hold {N} whole number(s)"));
        self.get(key)
            .map(|value| parse(value).ok_or_else(refuse))
            .transpose()
    }

    pub fn error(self, cause: String) -> Error {
        self.entries.error(cause)
    }
}
