//! The bodies that a client's own players control. They run a round trip ahead of the rest, so the
//! owner's update of one is compared with where it was predicted to be at that tick.

use bytemuck::{Pod, Zeroable};
use rubblestep_core::store::{Slice, Slot};
use rubblestep_core::{BodyId, Fx};

use super::context::body_of;
use super::track::{Kinematics, Offset, Track, largest};
use super::{Game, Play};
use crate::game::Seats;
use crate::net::{INPUT_BYTES, MAX_WINDOW, PlayerId};

const HISTORY: u64 = MAX_WINDOW as u64 + 1;
/// Slower than this, in voxels a second, a body is not being driven.
const STILL: Fx = Fx::HALF;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Pilot {
    /// Its kinematics after the latest ticks, with their corrections made in full.
    history: [Kinematics; HISTORY as usize],
    /// The first of those ticks that is of this body, or 0 if there is none; and the last in
    /// which it moved.
    since: u64,
    moved: u64,
    input: [u8; INPUT_BYTES],
    body: BodyId,
    /// The body's slot while it is predicted, and otherwise 0.
    slot: Slot,
    player: u32,
}

rubblestep_core::carved! {
    pub struct BodyPredictor<'a>(players: u32) {
        pilots: Slice<'a, Pilot> = (players),
        ..
        len: usize,
    }
}

impl BodyPredictor<'_> {
    pub fn hold(&mut self, player: PlayerId, input: &[u8]) {
        let known = self.pilots[..self.len]
            .iter()
            .position(|it| it.player == u32::from(player.0));
        let at = known.unwrap_or(self.len);
        if let (Some(pilot), Some(input)) = (self.pilots.get_mut(at), Seats::pad(input)) {
            (pilot.player, pilot.input, self.len) = (player.0.into(), input, self.len.max(at + 1));
        }
    }

    pub fn predicts(&self, body: Slot) -> bool {
        self.pilots[..self.len]
            .iter()
            .any(|pilot| pilot.slot == body)
    }

    pub fn forget(&mut self) {
        self.pilots
            .iter_mut()
            .for_each(|pilot| (pilot.since, pilot.slot) = (0, 0));
        self.len = 0;
    }
}

impl<G: Game> Play<'_, G> {
    pub(super) fn drive_own(&mut self) {
        let predictor = &mut self.memory.predictor;
        for pilot in &mut predictor.pilots[..predictor.len] {
            let body = body_of(&self.controls, PlayerId(pilot.player as u8)).unwrap_or_default();
            if core::mem::replace(&mut pilot.body, body) != body {
                pilot.since = 0;
            }
            pilot.slot = self.world.slot_of(body).unwrap_or(0);
            if pilot.slot != 0 {
                self.game
                    .drive(&mut self.world, body, Seats::decode(Some(pilot.input)));
            }
        }
    }

    pub(super) fn correct_own(&mut self, tick: u64) {
        let predictor = &mut self.memory.predictor;
        for pilot in predictor.pilots[..predictor.len]
            .iter_mut()
            .filter(|it| it.slot != 0)
        {
            let Some(track) = self.memory.tracks.entry(&self.world, pilot.slot) else {
                continue;
            };
            let shown = Kinematics::of(&self.world, pilot.slot);
            let now = Kinematics {
                pose: track.offset.applied_to(&shown.pose),
                ..shown
            };
            pilot.history[(tick % HISTORY) as usize] = now;
            if pilot.since == 0 || pilot.since > tick {
                (pilot.since, pilot.moved) = (tick, 0);
            }
            if largest(now.velocity).max(largest(now.spin)) > STILL {
                pilot.moved = tick;
            }
            if track.is(Track::FRESH) && !track.is(Track::LOADED) && pilot.correct(track, tick) {
                let now = pilot.history[(tick % HISTORY) as usize];
                track.offset = Offset::between(&shown.pose, &now.pose);
                track.set(Track::FRESH, false);
                self.world
                    .set_velocity(pilot.body, now.velocity, now.spin)
                    .ok();
            } else if track.is(Track::FRESH) {
                pilot.since = 0;
            } else if track.is(Track::RESTING) && pilot.moved + HISTORY / 4 < self.seats.tick {
                // The owner has applied every input that drove the body, and the body lies still.
                pilot.slot = 0;
            }
        }
    }
}

impl Pilot {
    /// Reconciles: shifts the predicted history from the owner's tick on by the error at that tick,
    /// if the history reaches back that far.
    fn correct(&mut self, track: &Track, tick: u64) -> bool {
        let held = self.since.max(tick.saturating_sub(HISTORY - 1))..=tick;
        // Just after a player is given a body, the owner's updates are older than any prediction.
        let first = track.tick.max(self.since);
        if !held.contains(&first) {
            return false;
        }
        let predicted = self.history[(first % HISTORY) as usize];
        let offset = Offset::between(&predicted.pose, &track.kinematics.pose);
        for later in first..=tick {
            let kinematics = &mut self.history[(later % HISTORY) as usize];
            kinematics.pose = offset.applied_to(&kinematics.pose);
            kinematics.velocity += track.kinematics.velocity - predicted.velocity;
            kinematics.spin += track.kinematics.spin - predicted.spin;
        }
        true
    }
}
