//! A client's bodies: hearing the owner's poses, and blending them in.

use bytemuck::{Pod, Zeroable};
use rubblestep_core::Fx;
use rubblestep_core::store::{Slice, Slot};
use rubblestep_hal::Micros;

use super::track::{Kinematics, Offset, Track};
use super::wire::{Packer, PoseAck, PoseHeader, Update, View};
use super::{ClientPhysics, Game, Play};
use crate::World;

/// A correction is blended in at this rate a second, so most of it is made in a tenth.
const BLEND_RATE: i32 = 15;
/// A correction above the first size is made at once, and one below the second is too slight to see.
const JUMP: Fx = Fx::from_int(16);
const SLIGHT: Fx = Fx::from_ratio(1, 64);
/// The ticks by which the shown moment may lead the latest pose update before it is held back.
const SLACK: u64 = 4;
/// A lead that lasts so many ticks is not jitter: the clock has run fast, or the latency has grown.
const LASTING: u8 = 30;
const RECEIPT_EVERY: Micros = Micros::from_millis(45);
/// A view is repeated, in case it was lost.
const VIEW_EVERY: Micros = Micros::from_millis(500);

/// A pose update that has arrived before the commands that make its body.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Early {
    body: u64,
    tick: u64,
    kinematics: Kinematics,
}

rubblestep_core::carved! {
    pub struct PoseReceiver<'a>(bodies: u32) {
        early: Slice<'a, Early> = (bodies),
        ..
        early_len: usize,
        ack: PoseAck,
        /// When an ack was last sent, and whether there is news for the next.
        answered: Micros,
        owed: bool,
        /// The latest tick that has been heard of, and the one that bodies are shown at.
        newest: u64,
        shown: u64,
/// For how many ticks in a row the shown tick has been ahead of the one heard of.
leading: u8,
}
}

impl PoseReceiver<'_> {
    /// Messages are counted afresh on each connection, and ticks under each owner.
    pub fn reset(&mut self) {
        self.ack = PoseAck {
            view: self.ack.view,
            ..PoseAck::default()
        };
        (self.early_len, self.newest, self.shown) = (0, 0, 0);
    }

    pub fn look(&mut self, view: View) {
        self.owed |= self.ack.view.replace(view) != Some(view);
    }

    fn show_next(&mut self, confirmed: u64) {
        let newest = self.newest.max(confirmed);
        let waits = self.leading == LASTING;
        self.shown = (self.shown + u64::from(!waits)).clamp(newest, newest + SLACK);
        self.leading = if self.shown > newest && !waits {
            self.leading + 1
        } else {
            0
        };
    }

    fn note_message(&mut self, number: u16) {
        let (ahead, mut seen) = (
            number.wrapping_sub(self.ack.newest) as i16,
            u64::from_le_bytes(self.ack.seen),
        );
        // The transport would have dropped a message this far behind, so the count has restarted.
        if ahead > 0 || ahead <= -64 {
            (self.ack.newest, seen) = (number, seen.unbounded_shl(u32::from(ahead as u16)));
        }
        self.ack.seen = (seen | 1 << self.ack.newest.wrapping_sub(number)).to_le_bytes();
        self.owed = true;
    }

    pub fn write_ack(&mut self, now: Micros, buffer: &mut [u8]) -> usize {
        let (mut packer, quiet) = (Packer { buffer, len: 0 }, now - self.answered);
        if (self.owed && quiet >= RECEIPT_EVERY) || (self.ack.view.is_some() && quiet >= VIEW_EVERY)
        {
            (self.answered, self.owed) = (now, false);
            packer.put(&self.ack);
        }
        packer.len
    }

    /// An early update that does not fit is dropped, and the owner sends another before long.
    fn keep_early(&mut self, body: u32, tick: u64, kinematics: Kinematics) {
        if let Some(free) = self.early.get_mut(self.early_len) {
            *free = Early {
                body: body.into(),
                tick,
                kinematics,
            };
            self.early_len += 1;
        }
    }
}

impl<G: Game> Play<'_, G> {
    pub(super) fn read_poses(&mut self, bytes: &[u8]) {
        let Ok((PoseHeader { number, tick }, mut rest)) = postcard::take_from_bytes(bytes) else {
            return;
        };
        // No honest owner is an hour ahead of its own stream.
        let tick = tick.min(self.seats.tick + (1 << 20));
        let receiver = &mut self.memory.receiver;
        receiver.note_message(u16::from_le_bytes(number));
        receiver.newest = receiver.newest.max(tick);
        while let Ok((update, after)) = postcard::take_from_bytes::<Update>(rest) {
            if !self.hear(update.body, tick, update.kinematics()) {
                self.memory
                    .receiver
                    .keep_early(update.body, tick, update.kinematics());
            }
            rest = after;
        }
    }

    /// Takes a pose update unless it is stale, and says whether the body is there.
    fn hear(&mut self, body: u32, tick: u64, kinematics: Kinematics) -> bool {
        let Ok((_, track)) = self.memory.tracks.numbered(&self.world, body) else {
            return false;
        };
        if tick > track.tick || (tick == track.tick && !track.is(Track::RESTING)) {
            (track.kinematics, track.tick) = (kinematics, tick);
            track.set(Track::RESTING, false);
            track.set(Track::FRESH, true);
        }
        true
    }

    /// An early update whose body never appears is dropped once the stream is a second past it.
    fn hear_early(&mut self) {
        let patience = u64::from(self.world.settings().tick_rate);
        for at in 0..core::mem::take(&mut self.memory.receiver.early_len) {
            let Early {
                body,
                tick,
                kinematics,
            } = self.memory.receiver.early[at];
            if !self.hear(body as u32, tick, kinematics) && tick + patience > self.seats.tick {
                self.memory
                    .receiver
                    .keep_early(body as u32, tick, kinematics);
            }
        }
    }

    /// Keeps the kinematics of moving bodies through a repair, which knows only where they last rested.
    pub(super) fn remember_kinematics(&mut self) {
        let shown = self.memory.receiver.newest.max(self.seats.tick);
        self.memory.receiver.reset();
        for body in 1..=self.world.highest_body_slot() {
            if let Some(track) = self
                .memory
                .tracks
                .get(&self.world, body)
                .filter(|it| !it.is(Track::RESTING))
            {
                self.memory.receiver.keep_early(
                    track.id.number,
                    shown,
                    Kinematics::of(&self.world, body),
                );
            }
        }
    }

    /// Plays the client's tick that brings its own players to `tick`.
    pub(super) fn follow(&mut self, tick: u64) {
        self.memory.receiver.show_next(self.seats.tick);
        self.drive_own();
        match self.options.physics {
            ClientPhysics::BuiltIn => self.world.step_harmlessly(),
            ClientPhysics::Glide => self.glide(),
            ClientPhysics::Own => {}
        }
        self.as_client(G::client_tick);
        self.hear_early();
        self.correct_own(tick);
        let share = Fx::from_ratio(BLEND_RATE, self.world.settings().tick_rate as i32);
        self.blend(share, self.memory.receiver.shown);
    }

    /// Makes every correction in full, as no time will pass in which to blend it.
    pub(super) fn catch_up(&mut self) {
        self.memory.predictor.forget();
        self.hear_early();
        self.blend(Fx::ONE, 0);
    }

    /// A body that has not been heard of for a second stops, rather than sail away.
    fn glide(&mut self) {
        let rate = self.world.settings().tick_rate;
        for body in 1..=self.world.highest_body_slot() {
            let Some(track) = self.memory.tracks.get(&self.world, body) else {
                continue;
            };
            let is_known = !track.is(Track::RESTING)
                && self.memory.receiver.shown <= track.tick + u64::from(rate);
            if is_known || self.memory.predictor.predicts(body) {
                let pose = Kinematics::of(&self.world, body)
                    .pose_after(Fx::from_ratio(1, rate as i32), self.world.pivot_at(body));
                self.world.move_at(body, &pose, false);
            }
        }
    }

    /// Makes `share` of each correction, toward where the body would be at the tick `shown`.
    fn blend(&mut self, share: Fx, shown: u64) {
        let (rate, world) = (self.world.settings().tick_rate, &mut self.world);
        let bodies = 1..=world.highest_body_slot();
        let is_free = |body| self.memory.predictor.predicts(body);
        for body in bodies.clone() {
            let Some(track) = self.memory.tracks.entry(world, body) else {
                continue;
            };
            let age = shown.saturating_sub(track.tick);
            if track.is(Track::RESTING) && !is_free(body) {
                settle(
                    world,
                    body,
                    track,
                    if age > u64::from(rate / 2) {
                        Fx::ONE
                    } else {
                        share
                    },
                );
                continue;
            } else if track.is(Track::FRESH) {
                aim(
                    world,
                    body,
                    track,
                    Fx::from_ratio(age.min((rate / 4).into()) as i32, rate as i32),
                );
            }
            ease(world, body, track, share);
        }
        // In a pass of its own, as moving a body wakes its neighbours.
        for body in bodies {
            if self
                .memory
                .tracks
                .get(world, body)
                .is_some_and(|it| it.is(Track::RESTING))
                && !is_free(body)
            {
                world.halt_at(body);
            }
        }
    }
}

/// Takes up the owner's velocities at once, and notes how far off the pose is.
fn aim(world: &mut World<'_>, body: Slot, track: &mut Track, age: Fx) {
    let goal = track.kinematics.pose_after(age, world.pivot_at(body));
    track.offset = Offset::between(&world.body_at(body).pose(), &goal);
    track.set(Track::FRESH, false);
    // A static body has no velocities to set.
    world
        .set_velocity(track.id, track.kinematics.velocity, track.kinematics.spin)
        .ok();
}

fn ease(world: &mut World<'_>, body: Slot, track: &mut Track, share: Fx) {
    if track.offset != Offset::NONE {
        let (pose, size) = (world.body_at(body).pose(), track.offset.size());
        let (goal, jumps) = (
            track.offset.applied_to(&pose),
            size > JUMP || track.is(Track::LOADED),
        );
        let whole = jumps || size < SLIGHT || share >= Fx::ONE;
        let next = if whole {
            goal
        } else {
            track.offset.scaled(share).applied_to(&pose)
        };
        world.move_at(body, &next, jumps);
        track.offset = if whole {
            Offset::NONE
        } else {
            Offset::between(&next, &goal)
        };
        track.set(Track::LOADED, false);
    }
}

/// Eases a body toward its resting pose, and in the end puts it exactly there.
fn settle(world: &mut World<'_>, body: Slot, track: &mut Track, share: Fx) {
    let pose = world.body_at(body).pose();
    track.offset = Offset::NONE;
    if pose != track.rest {
        let offset = Offset::between(&pose, &track.rest);
        let whole = share >= Fx::ONE || !(SLIGHT..=JUMP).contains(&offset.size());
        let next = if whole {
            track.rest
        } else {
            offset.scaled(share).applied_to(&pose)
        };
        world.move_at(body, &next, offset.size() > JUMP);
    }
}
