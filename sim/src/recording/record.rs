//! Making a recording.

use rubblestep_core::file::{FileError, Header, Kind, Sink, Writer};
use rubblestep_core::{Annex, Leaves, Limits, Section, Snapshot};

use super::{END, KEYFRAME, NEEDS, TICK, poses};

/// What to record, and how often.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Options {
    /// Names the tick function that understands the inputs.
    pub game: u64,
    /// Ticks from one snapshot to the next; 600 by default. With 0 the caller makes them.
    pub snapshot_ticks: u32,
    /// Poses are sampled when the count of ticks played is a multiple of this, and in each tick
    /// that has commands; 3 by default. With 0 they never are.
    pub pose_ticks: u32,
    /// For a [`Witness`](super::Witness): room for the steps of one tick; 16,384 by default.
    pub step_bytes: u32,
}

impl Options {
    /// The defaults, for `game`.
    pub const fn new(game: u64) -> Self {
        Self {
            game,
            snapshot_ticks: 600,
            pose_ticks: 3,
            step_bytes: 16_384,
        }
    }
}

/// Appends to a recording. Each call hands the sink whole records, so the file can be read up to
/// there whatever happens next. After an error the file takes no more.
#[derive(Debug)]
pub struct Recorder<D> {
    options: Options,
    digests: D,
    /// The next to be recorded.
    tick: u64,
    snapshot_tick: u64,
    /// The most that the file says was needed.
    peak: Limits,
}

impl<D: AsMut<[u32]>> Recorder<D> {
    /// For a recording whose first tick is `tick`. With one of `digests` for each of the limit
    /// `bodies`, only poses that have changed are written; with fewer, the file is larger.
    pub fn new(options: Options, tick: u64, digests: D) -> Self {
        Self {
            options,
            digests,
            tick,
            snapshot_tick: tick,
            peak: Limits::NOTHING,
        }
    }

    /// Begins the file, with the state before the first tick.
    pub fn start(
        &mut self,
        sink: &mut dyn Sink,
        state: &mut impl Leaves,
        annex: &Annex<'_>,
    ) -> Result<(), FileError> {
        Header::new(Kind::Recording).write(sink)?;
        self.snapshot(sink, state, annex)
    }

    /// Adds a snapshot to seek to.
    pub fn snapshot(
        &mut self,
        sink: &mut dyn Sink,
        state: &mut impl Leaves,
        annex: &Annex<'_>,
    ) -> Result<(), FileError> {
        let mut writer = Writer::new(sink);
        writer.section(KEYFRAME, |out| {
            out.number(self.tick)?;
            out.put(&self.options.game.to_le_bytes())
        })?;
        Snapshot::write_sections(state, annex, &mut writer)?;
        if let Some(kernel) = state.kernel() {
            poses::note(kernel, self.digests.as_mut());
        }
        (self.snapshot_tick, self.peak) = (self.tick, state.needs().unwrap_or(Limits::NOTHING));
        Ok(())
    }

    /// Adds the tick that `input` has just brought about. The world must be keeping commands, and
    /// its [`commands`](crate::Kernel::commands) must be those of this tick.
    pub fn tick(
        &mut self,
        sink: &mut dyn Sink,
        state: &mut impl Leaves,
        input: &[u8],
    ) -> Result<(), FileError> {
        self.write_tick(sink, state, input)?;
        self.count_tick();
        let apart = u64::from(self.options.snapshot_ticks);
        if apart != 0 && self.tick - self.snapshot_tick >= apart {
            self.snapshot(sink, state, &Annex::default())?;
        }
        Ok(())
    }

    /// Ends the file with a snapshot, so that its last moment is exact under any rules.
    pub fn finish(
        mut self,
        sink: &mut dyn Sink,
        state: &mut impl Leaves,
        annex: &Annex<'_>,
    ) -> Result<(), FileError> {
        if self.snapshot_tick != self.tick {
            self.snapshot(sink, state, annex)?;
        }
        write_end(sink)
    }

    pub(super) fn skip_to(&mut self, tick: u64) {
        self.tick = tick;
    }

    pub(super) fn count_tick(&mut self) {
        self.tick += 1;
    }

    /// The next sample has every pose, as the last one did not reach the file.
    pub(super) fn forget(&mut self) {
        self.digests.as_mut().fill(0);
        self.peak = Limits::NOTHING;
    }

    pub(super) fn write_tick(
        &mut self,
        sink: &mut dyn Sink,
        state: &mut impl Leaves,
        input: &[u8],
    ) -> Result<(), FileError> {
        let mut writer = Writer::new(sink);
        let peak = state
            .needs()
            .map_or(self.peak, |needs| needs.combine(&self.peak, u32::max));
        if core::mem::replace(&mut self.peak, peak) != peak {
            writer.section(NEEDS, |out| Limits::write([&peak], out))?;
        }
        let hashes = [
            state.hash_of(Section::is_structure),
            state.hash_of(|_| true),
        ];
        let kernel = state.kernel();
        let (count, commands) =
            kernel.map_or((0, &[][..]), |it| (it.command_count(), it.commands()));
        let apart = u64::from(self.options.pose_ticks);
        let sampled = apart != 0 && ((self.tick + 1).is_multiple_of(apart) || count != 0);
        writer.section(TICK, |out| {
            out.number(self.tick)?;
            out.put(hashes.map(u64::to_le_bytes).as_flattened())?;
            out.sized(input)?;
            out.number(count.into())?;
            out.sized(commands)?;
            kernel.filter(|_| sampled).map_or(Ok(()), |kernel| {
                poses::write(kernel, self.digests.as_mut(), out)
            })
        })
    }
}

pub(super) fn write_end(sink: &mut dyn Sink) -> Result<(), FileError> {
    Writer::new(sink).section(END, |_| Ok(()))
}
