//! Checking a recording, and finding places in it.

use core::ops::Range;

use rubblestep_core::file::{FileError, Header, Kind, Reader, Source};
use rubblestep_core::{Limits, Snapshot};

use super::{END, KEYFRAME, NEEDS, Playback, TICK};

/// A recording whose checksums have all held, up to its last whole record.
#[derive(Clone, Copy)]
pub struct Recording<'s> {
    source: &'s dyn Source,
    header: Header,
    game: u64,
    first_tick: u64,
    end_tick: u64,
    /// Just after the last whole record.
    end: u64,
    finished: bool,
    snapshots: u64,
    limits: Limits,
    peak: Limits,
    longest: usize,
    longest_commands: usize,
}

/// A snapshot in a recording.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Keyframe<'s> {
    /// The tick that comes next.
    pub tick: u64,
    /// The state before that tick.
    pub snapshot: Snapshot<'s>,
    after: u64,
}

impl<'s> Recording<'s> {
    /// Reads through the file and checks it. One that was cut short opens, if its first snapshot is
    /// whole; one that is damaged does not.
    pub fn open(source: &'s dyn Source) -> Result<Self, FileError> {
        let header = Header::expect(source, Kind::Recording)?;
        let mut recording = Self {
            source,
            header,
            game: 0,
            first_tick: 0,
            end_tick: 0,
            end: Header::BYTES,
            finished: false,
            snapshots: 0,
            limits: Limits::NOTHING,
            peak: Limits::NOTHING,
            longest: 0,
            longest_commands: 0,
        };
        let mut reader = Reader::new(source, Header::BYTES);
        while !recording.finished {
            match recording.take_in(&mut reader) {
                Ok(()) => {}
                Err(FileError::CutShort) => break,
                Err(FileError::Damaged(offset)) if is_unwritten(source, offset)? => break,
                Err(error) => return Err(error),
            }
        }
        if recording.snapshots == 0 {
            Err(FileError::CutShort)
        } else {
            Ok(recording)
        }
    }

    /// Counts the next record, if all of it is there.
    fn take_in(&mut self, reader: &mut Reader<'_>) -> Result<(), FileError> {
        let mut next = *self;
        match reader.next_section()?.ok_or(FileError::CutShort)? {
            KEYFRAME => next.take_in_keyframe(reader)?,
            TICK if self.snapshots != 0 && reader.number::<u64>()? == self.end_tick => {
                reader.array::<16>()?;
                next.longest = self.longest.max(reader.skip_sized()? as usize);
                reader.number::<u32>()?;
                next.longest_commands = self.longest_commands.max(reader.skip_sized()? as usize);
                next.end_tick += 1;
            }
            TICK | ..KEYFRAME => return Err(reader.damaged()),
            NEEDS => next.peak = self.peak.combine(&Limits::read::<1>(reader)?[0], u32::max),
            END => next.finished = true,
            _ => {}
        }
        next.end = reader.end_section()?;
        *self = next;
        Ok(())
    }

    fn take_in_keyframe(&mut self, reader: &mut Reader<'_>) -> Result<(), FileError> {
        let (tick, game) = (
            reader.number::<i64>()? as u64,
            u64::from_le_bytes(reader.array()?),
        );
        if self.snapshots != 0 && (tick, game) != (self.end_tick, self.game) {
            return Err(reader.damaged());
        }
        let snapshot = Snapshot::read_sections(self.source, self.header, reader)?;
        if self.snapshots == 0 {
            (self.first_tick, self.end_tick, self.game) = (tick, tick, game);
            self.limits = snapshot.summary().limits;
        }
        self.snapshots += 1;
        self.peak = self.peak.combine(&snapshot.summary().needs, u32::max);
        self.longest = self.longest.max(snapshot.buffer_bytes());
        Ok(())
    }

    /// Its versions.
    pub fn header(&self) -> Header {
        self.header
    }

    /// What [`Options::game`](super::Options::game) was.
    pub fn game(&self) -> u64 {
        self.game
    }

    /// The ticks that it holds.
    pub fn ticks(&self) -> Range<u64> {
        self.first_tick..self.end_tick
    }

    /// How many snapshots it holds.
    pub fn snapshots(&self) -> u64 {
        self.snapshots
    }

    /// Whether it ends before its recorder had finished.
    pub fn is_cut_short(&self) -> bool {
        !self.finished
    }

    /// The limits that its world had.
    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// The most that its world held after any tick.
    pub fn peak(&self) -> &Limits {
        &self.peak
    }

    /// Limits for simulating it again in less memory: `headroom` times its [`peak`](Self::peak) and
    /// a little more, but none above its own, and no commands or events kept. A tick that briefly
    /// holds more than that comes out differently.
    pub fn snug_limits(&self, headroom: u32) -> Limits {
        let roomy = |peak: u32, own| peak.saturating_add(4).saturating_mul(headroom).min(own);
        let mut limits = self.peak.combine(&self.limits, roomy);
        limits.hit_bricks = self.limits.hit_bricks.min(limits.bricks);
        limits.stress_bricks = self.limits.stress_bricks.min(limits.bricks);
        limits.materials = self.limits.materials.min(self.peak.materials | 255);
        limits.journal_bytes = self
            .limits
            .journal_bytes
            .min(headroom.saturating_mul(2048))
            .min(4 << 20);
        (limits.events, limits.contact_events, limits.stream_bytes) = (0, 0, 0);
        limits
    }

    /// The size of a buffer for loading its snapshots and reading its inputs.
    pub fn buffer_bytes(&self) -> usize {
        self.longest
    }

    /// The size of one that serves [`Playback::apply_next`] too.
    pub fn effects_buffer_bytes(&self) -> usize {
        self.longest.max(self.longest_commands)
    }

    /// The last snapshot that is not after `tick`, or else the first. It reads the file up to there.
    pub fn keyframe(&self, tick: u64) -> Result<Keyframe<'s>, FileError> {
        let (mut reader, mut found) = (Reader::new(self.source, Header::BYTES), None);
        while reader.end_section()? < self.end {
            let tag = reader.next_section()?;
            if matches!(tag, Some(KEYFRAME | TICK)) {
                let at: u64 = reader.number()?;
                if found.is_some() && at > tick {
                    break;
                }
                if tag == Some(KEYFRAME) {
                    let snapshot = Snapshot::read_sections(self.source, self.header, &mut reader)?;
                    found = Some(Keyframe {
                        tick: at,
                        snapshot,
                        after: reader.end_section()?,
                    });
                }
            }
        }
        found.ok_or(FileError::CutShort)
    }

    /// Goes through the ticks that follow `from`.
    #[inline(always)]
    pub fn playback(&self, from: &Keyframe<'_>) -> Playback<'s> {
        Playback::new(
            Reader::new(self.source, from.after),
            from.tick..self.end_tick,
        )
    }
}

/// Whether the block at `offset` runs into what a disk or erased flash has where nothing was
/// written, as a power cut leaves a file.
fn is_unwritten(source: &dyn Source, offset: u64) -> Result<bool, FileError> {
    let mut bytes = [1; 64];
    source.read_at(offset, &mut bytes[..8])?;
    if bytes[..8] == [0; 8] || bytes[..8] == [0xFF; 8] {
        return Ok(true);
    }
    // The block's last byte must be blank, and so must all that follows it.
    let len = (u16::from_le_bytes([bytes[2], bytes[3]]) & 0x3FFF).min(4096);
    let mut at = offset + 7 + u64::from(len);
    source.read_at(at, &mut bytes[..1])?;
    let blank = bytes[0];
    loop {
        let len = source.read_at(at, &mut bytes)?;
        if !matches!(blank, 0 | 0xFF) || bytes[..len].iter().any(|&byte| byte != blank) {
            return Ok(false);
        } else if len < bytes.len() {
            return Ok(true);
        }
        at += len as u64;
    }
}

impl core::fmt::Debug for Recording<'_> {
    fn fmt(&self, formatter: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        formatter
            .debug_struct("Recording")
            .field("ticks", &self.ticks())
            .finish_non_exhaustive()
    }
}
