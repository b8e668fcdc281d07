//! Going through a recording's ticks.

use core::ops::Range;

use rubblestep_core::file::{FileError, Reader};
use rubblestep_core::{Editor, Error};

use super::{TICK, poses};

/// What was recorded of one tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Tick {
    /// Counted from 0.
    pub number: u64,
    /// The hash of the structure after it.
    pub hash: u64,
    /// The hash of everything after it.
    pub state_hash: u64,
    /// How many commands it made.
    pub commands: u32,
    /// Their encoded size.
    pub command_bytes: u32,
}

/// A place in a recording, between two ticks.
pub struct Playback<'s> {
    reader: Reader<'s>,
    ticks: Range<u64>,
}

impl<'s> Playback<'s> {
    #[inline(always)]
    pub(super) fn new(reader: Reader<'s>, ticks: Range<u64>) -> Self {
        Self { reader, ticks }
    }

    /// The tick that comes next.
    pub fn position(&self) -> u64 {
        self.ticks.start
    }

    /// Reads the next tick as far as its input.
    fn begin(&mut self) -> Result<Option<Tick>, FileError> {
        let Some(number) = self.ticks.next() else {
            return Ok(None);
        };
        while self.reader.next_section()?.ok_or(FileError::CutShort)? != TICK {}
        self.reader.number::<u64>()?;
        let [hash, state_hash] =
            [self.reader.array()?, self.reader.array()?].map(u64::from_le_bytes);
        Ok(Some(Tick {
            number,
            hash,
            state_hash,
            commands: 0,
            command_bytes: 0,
        }))
    }

    /// The next tick and its input, which is put in `buffer`.
    pub fn next_input<'b>(
        &mut self,
        buffer: &'b mut [u8],
    ) -> Result<Option<(Tick, &'b [u8])>, FileError> {
        let Some(mut tick) = self.begin()? else {
            return Ok(None);
        };
        let input = self.reader.sized(buffer)?;
        (tick.commands, tick.command_bytes) = (self.reader.number()?, self.reader.number()?);
        Ok(Some((tick, input)))
    }

    /// Brings about the next tick's effects: its structure exactly, and poses as they were sampled.
    /// It needs no physics, no tick function and no equal rules. Speeds stay as they were.
    pub fn apply_next(
        &mut self,
        editor: &mut Editor<'_, '_>,
        buffer: &mut [u8],
    ) -> Result<Option<Tick>, FileError> {
        let Some(mut tick) = self.begin()? else {
            return Ok(None);
        };
        self.reader.skip_sized()?;
        tick.commands = self.reader.number()?;
        let commands = self.reader.sized(buffer)?;
        tick.command_bytes = u32::try_from(commands.len()).map_err(|_| Error::Malformed)?;
        editor.apply(commands)?;
        poses::apply(&mut self.reader, editor).map(|()| Some(tick))
    }
}

impl core::fmt::Debug for Playback<'_> {
    fn fmt(&self, formatter: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        formatter
            .debug_tuple("Playback")
            .field(&self.ticks)
            .finish()
    }
}
