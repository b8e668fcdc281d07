//! Recording a kernel or a world, and simulating a recording again.

use core::ffi::c_void;

use rubblestep::Annex;
use rubblestep::file::{FileError, RULES_VERSION};
use rubblestep::recording::{Options, Recorder, Recording};

use crate::content::either;
use crate::kernel::change;
use crate::pointer::{bytes, cleared, output};
use crate::sized::input_sized;
use crate::snapshot::sink_of;
use crate::status::{Outcome, status_of};
use crate::{RubbleKernel, RubbleStatus, RubbleWriter};

/// A recording that is being written. `rubblestep replay` and `diff` read the file.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct RubbleRecorder {
    /// The size of this struct.
    pub struct_size: u32,
    /// Any number that names your tick function.
    pub game: u64,
    /// The next tick to be recorded. `rubble_record_tick` counts it up.
    pub tick: u64,
    /// Is given the file's bytes.
    pub write: RubbleWriter,
    /// Is given to `write`.
    pub context: *mut c_void,
}

impl RubbleRecorder {
    /// The library keeps nothing between calls, so every sample holds every body's pose.
    fn resume(&self) -> Recorder<[u32; 0]> {
        Recorder::new(Options::new(self.game), self.tick, [])
    }
}

/// Begins a file with a snapshot of the state before the first tick.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_record_start(
    kernel: *mut RubbleKernel,
    recorder: *const RubbleRecorder,
) -> RubbleStatus {
    change(kernel, |content| {
        let recorder = input_sized(recorder)?;
        let sink = &mut sink_of(recorder.write, recorder.context)?;
        Ok(either!(content, own => recorder.resume().start(sink, own, &Annex::new()))?)
    })
}

/// Adds the tick that `input` has just brought about. The kernel must keep its commands, and they
/// must be those of this tick: call `rubble_clear_commands` before each.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_record_tick(
    kernel: *mut RubbleKernel,
    recorder: *mut RubbleRecorder,
    input: *const u8,
    length: usize,
) -> RubbleStatus {
    change(kernel, |content| {
        let (before, input) = (input_sized(recorder)?, bytes(input, length)?);
        let sink = &mut sink_of(before.write, before.context)?;
        let next = before
            .tick
            .checked_add(1)
            .ok_or(rubblestep::Error::Invalid("tick"))?;
        either!(content, own => before.resume().tick(sink, own, input))?;
        (*recorder).tick = next;
        Ok(())
    })
}

/// Ends the file with a snapshot. A file that is never ended opens up to its last whole tick.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_record_finish(
    kernel: *mut RubbleKernel,
    recorder: *const RubbleRecorder,
) -> RubbleStatus {
    change(kernel, |content| {
        let recorder = input_sized(recorder)?;
        let (sink, annex) = (
            &mut sink_of(recorder.write, recorder.context)?,
            &Annex::new(),
        );
        let mut recorder = recorder.resume();
        either!(content, own => recorder.snapshot(sink, own, annex))?;
        Ok(either!(content, own => recorder.finish(sink, own, annex))?)
    })
}

/// Plays one tick from its input, on the kernel that is being verified. Any result but 0 ends the
/// verifying with `RUBBLE_STATUS_STOPPED`.
pub type RubbleTickFunction =
    Option<unsafe extern "C" fn(context: *mut c_void, input: *const u8, length: usize) -> i32>;

/// Loads a recording's first snapshot, calls `tick` for each of its ticks, and compares the hashes.
/// `differs_at` is set to the first tick that ends differently, or to `UINT64_MAX` if none does.
/// `buffer` holds the longest input.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rubble_verify(
    kernel: *mut RubbleKernel,
    file: *const u8,
    length: usize,
    tick: RubbleTickFunction,
    context: *mut c_void,
    buffer: *mut u8,
    capacity: usize,
    differs_at: *mut u64,
) -> RubbleStatus {
    // The kernel is borrowed anew for each step, as `tick` uses it in between.
    let passed = |status: RubbleStatus| -> Outcome {
        (status == RubbleStatus::Ok)
            .then_some(())
            .ok_or(status.into())
    };
    status_of(|| {
        let (file, tick) = (bytes(file, length)?, tick.ok_or(RubbleStatus::NullPointer)?);
        let (buffer, differs_at) = (cleared(buffer, capacity)?, output(differs_at)?);
        let recording = Recording::open(&file)?;
        if recording.header().rules != RULES_VERSION {
            return Err(FileError::Rules(recording.header().rules).into());
        }
        let first = recording.keyframe(0)?;
        passed(change(kernel, |content| {
            Ok(either!(content, own => first.snapshot.load(own))?)
        }))?;
        let (mut playback, mut found) = (recording.playback(&first), None);
        while found.is_none()
            && let Some((recorded, input)) = playback.next_input(buffer)?
        {
            if tick(context, input.as_ptr(), input.len()) != 0 {
                return Err(RubbleStatus::Stopped.into());
            }
            passed(change(kernel, |content| {
                found = either!(content, own => recorded.check(own))
                    .err()
                    .map(|_| recorded.number);
                Ok(())
            }))?;
        }
        differs_at.write(found.unwrap_or(u64::MAX));
        Ok(())
    })
}
