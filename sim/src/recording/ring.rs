//! The latest part of a recording, in memory of a fixed size.

use core::ops::Range;

use rubblestep_core::file::{FileError, Header, Kind, Sink};
use rubblestep_core::{Annex, Leaves};

use super::Recorder;
use super::record::write_end;

/// Keeps the last moments of a game, to be dumped on a crash or at the press of a button.
///
/// Each half of its memory holds a snapshot and the ticks after it. When one is full the other is
/// begun afresh, so a dump reaches back between one half and two.
#[derive(Debug)]
pub struct Ring<'m, D> {
    recorder: Recorder<D>,
    /// The one being filled, then the one before.
    halves: [&'m mut [u8]; 2],
    /// From each one's snapshot to its end. Before the snapshot lies the tick that did not fit in
    /// the half before.
    held: [Range<usize>; 2],
    /// A tick was lost, so no more can follow in this half.
    broken: bool,
}

impl<'m, D: AsMut<[u32]>> Ring<'m, D> {
    /// Begins with `state`. Half of `memory` must hold a snapshot and a few ticks. `recorder` is a
    /// new one, whose `snapshot_ticks` is not used.
    pub fn new(
        recorder: Recorder<D>,
        memory: &'m mut [u8],
        state: &mut impl Leaves,
    ) -> Result<Self, FileError> {
        let halves = memory.split_at_mut(memory.len() / 2).into();
        let mut ring = Self {
            recorder,
            halves,
            held: [0..0, 0..0],
            broken: false,
        };
        ring.begin_other_half(state, 0).map(|()| ring)
    }

    /// As [`Recorder::tick`]. While snapshots are too large for a half this fails with
    /// [`FileError::NoRoom`], and the ring keeps the half that it had last filled.
    pub fn tick(&mut self, state: &mut impl Leaves, input: &[u8]) -> Result<(), FileError> {
        let mut append = |half: usize, start: usize| {
            let end = write_at(self.halves[half], start, &mut |sink| {
                self.recorder.write_tick(sink, state, input)
            });
            end.inspect_err(|_| self.recorder.forget()).ok()
        };
        if let Some(end) = (!self.broken)
            .then(|| append(0, self.held[0].end))
            .flatten()
        {
            self.held[0].end = end;
            self.recorder.count_tick();
            return Ok(());
        }
        let carried = (!self.broken).then(|| append(1, 0)).flatten().unwrap_or(0);
        self.recorder.count_tick();
        match self.begin_other_half(state, carried) {
            Err(_) if carried != 0 => self.begin_other_half(state, 0),
            result => result,
        }
    }

    /// With nothing `carried` over, the two halves do not join, and the older is dropped.
    fn begin_other_half(
        &mut self,
        state: &mut impl Leaves,
        carried: usize,
    ) -> Result<(), FileError> {
        (self.held[1], self.broken) = (0..0, true);
        let end = write_at(self.halves[1], carried, &mut |sink| {
            self.recorder.snapshot(sink, state, &Annex::default())
        })?;
        self.halves.swap(0, 1);
        let older = if carried == 0 {
            0..0
        } else {
            self.held[0].clone()
        };
        (self.held, self.broken) = ([carried..end, older], false);
        Ok(())
    }

    /// Writes what it holds as a recording. This does not read the state, which may be broken.
    pub fn dump(&self, sink: &mut dyn Sink) -> Result<(), FileError> {
        Header::new(Kind::Recording).write(sink)?;
        let [newer, older] = self.held.clone();
        let start = if older.is_empty() { newer.start } else { 0 };
        sink.put(&self.halves[1][older])?;
        sink.put(&self.halves[0][start..newer.end])?;
        write_end(sink)
    }
}

/// Gives where the writing ended.
fn write_at(
    half: &mut [u8],
    start: usize,
    write: &mut dyn FnMut(&mut dyn Sink) -> Result<(), FileError>,
) -> Result<usize, FileError> {
    let len = half.len();
    let mut rest = &mut half[start..];
    write(&mut rest).map(|()| len - rest.len())
}
