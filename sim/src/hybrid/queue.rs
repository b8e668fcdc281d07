//! A priority accumulator: which bodies each client hears of next.
//!
//! A body's priority is the time since it was last sent, times a weight for being near, in view and
//! fast. One that has waited long, or whose last update was lost, goes before all of those.

use bytemuck::{Pod, Zeroable};
use rubblestep_core::store::{Slice, Slot};
use rubblestep_hal::Micros;

use super::track::{Track, Tracks, largest};
use super::wire::{Packer, PoseAck, PoseHeader, Update, View};
use crate::World;
use crate::net::hooks::Recipient;

/// From this age in milliseconds a priority rises steeply, to well above any other.
const OVERDUE: u32 = 330;
const MOST_FOR_WAITING: u32 = 40_000;
const URGENT: u32 = 1 << 17;
/// After a loss an update is sent this often and this far apart, as there is no time to learn of
/// a second loss before the client, having heard nothing for a second, stops the body.
const REPEATS: u8 = 5;
const REPEAT_MILLIS: u32 = 40;
/// A message is lost once so many later ones have come, or it has gone unanswered for so long.
const REORDERING: i16 = 3;
const PATIENCE_MILLIS: u32 = 600;
/// Priorities are ranked by their leading three bits.
const RANKS: usize = 128;

/// What one client was last sent of one body.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Sent {
    body: u32,
    millis: u32,
    /// The track's count of changes when it was sent.
    changes: u32,
    message: u16,
    unanswered: u8,
    repeats: u8,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct ClientAcks {
    serial: u64,
    /// A bit for each of the last 512 messages, by its number: whether it came.
    came: [u64; 8],
    from: [i32; 3],
    toward: [i8; 3],
    has_view: u8,
    next: u16,
    newest: u16,
    /// The tick and the time, in their low bits, at which it last had nothing to be sent.
    idle: [u16; 2],
}

impl ClientAcks {
    fn bit(message: u16) -> (usize, u64) {
        (usize::from(message / 64 % 8), 1 << (message % 64))
    }

    /// Learns what became of `sent`.
    fn review(&self, sent: &mut Sent, age: u32) {
        let (word, bit) = Self::bit(sent.message);
        if sent.unanswered != 0 && self.came[word] & bit != 0 {
            (sent.unanswered, sent.repeats) = (0, 0);
        } else if sent.unanswered != 0
            && (self.newest.wrapping_sub(sent.message) as i16 >= REORDERING
                || age > PATIENCE_MILLIS)
        {
            (sent.unanswered, sent.repeats) = (0, REPEATS);
        }
    }
}

fn weight(track: &Track, view: Option<View>) -> u32 {
    let fast = (largest(track.kinematics.velocity).floor_int() as u32 / 16).min(8);
    let seen = view.map_or(1, |view| {
        let way = [0, 1, 2].map(|axis| i64::from(track.centre[axis]) - i64::from(view.from[axis]));
        let distance = way.iter().fold(0, |most, it| it.abs().max(most));
        let ahead: i64 = way
            .iter()
            .zip(view.toward)
            .map(|(way, toward)| way * i64::from(toward))
            .sum();
        (1 + 512 / (32 + distance.min(512) as u32)) << u32::from(ahead > 32 * distance)
    });
    seen + fast
}

/// 0 for no priority.
fn rank(priority: u32) -> u8 {
    priority
        .checked_ilog2()
        .map_or(0, |log| 1 + 4 * log + (priority << 2 >> log & 3))
        .min(RANKS as u32 - 1) as u8
}

rubblestep_core::carved! {
    pub struct PriorityQueues<'a>(clients: u32, bodies: u32) {
        acks: Slice<'a, ClientAcks> = (clients),
        sent: Slice<'a, Sent> = (clients.saturating_mul(bodies.saturating_add(1))),
        ranks: Slice<'a, u8> = (if clients == 0 { 0 } else { bodies.saturating_add(1) }),
    }
}

/// The owner's world, as one client is to hear of it.
pub struct Scene<'s, 'w> {
    pub world: &'s World<'w>,
    pub tracks: &'s Tracks<'w>,
    pub tick: u64,
    /// The bodies that its players control.
    pub own: &'s [Slot],
}

impl PriorityQueues<'_> {
    fn acks(&mut self, recipient: Recipient) -> Option<(&mut ClientAcks, &mut [Sent], &mut [u8])> {
        let acks = self.acks.get_mut(recipient.place)?;
        let sent = self
            .sent
            .chunks_mut(self.ranks.len())
            .nth(recipient.place)?;
        if acks.serial != recipient.serial {
            *acks = ClientAcks {
                serial: recipient.serial,
                next: 1,
                idle: [u16::MAX; 2],
                ..ClientAcks::zeroed()
            };
            sent.fill(Sent::zeroed());
        }
        Some((acks, sent, &mut self.ranks))
    }

    pub fn take_ack(&mut self, recipient: Recipient, ack: &PoseAck) {
        let Some((acks, ..)) = self.acks(recipient) else {
            return;
        };
        let seen = u64::from_le_bytes(ack.seen);
        for back in (0..64).filter(|back| seen >> back & 1 == 1) {
            let (word, bit) = ClientAcks::bit(ack.newest.wrapping_sub(back));
            acks.came[word] |= bit;
        }
        if ack.newest.wrapping_sub(acks.newest) as i16 >= 0 {
            acks.newest = ack.newest;
            if let Some(View { from, toward }) = ack.view {
                (acks.from, acks.toward, acks.has_view) = (from, toward, 1);
            }
        }
    }

    /// Writes a message of the bodies with the highest priorities, and gives its length, or 0 if none has any.
    pub fn write(
        &mut self,
        now: Micros,
        recipient: Recipient,
        scene: &Scene<'_, '_>,
        buffer: &mut [u8],
    ) -> usize {
        let millis = (now.0 / 1000) as u32;
        let moment = [scene.tick as u16, (millis / REPEAT_MILLIS) as u16];
        let Some((acks, sent, ranks)) = self
            .acks(recipient)
            .filter(|(acks, ..)| acks.idle != moment)
        else {
            return 0;
        };
        let bodies = 1..=scene.world.highest_body_slot();
        let (view, mut counts) = (scene.view(acks), [0; RANKS]);
        for body in bodies.clone() {
            let track = scene.tracks.get(scene.world, body);
            let priority = track.map_or(0, |track| {
                priority(
                    acks,
                    &mut sent[body as usize],
                    track,
                    millis,
                    view,
                    scene.own.contains(&body),
                )
            });
            ranks[body as usize] = rank(priority);
            counts[usize::from(ranks[body as usize])] += 1;
        }
        let mut packer = Packer { buffer, len: 0 };
        packer.put(&PoseHeader {
            number: acks.next.to_le_bytes(),
            tick: scene.tick,
        });
        let (empty, mut room) = (packer.len, packer.room() / Update::USUAL_BYTES);
        let lowest = (1..RANKS).rev().find(|&rank| {
            room.checked_sub(counts[rank])
                .map(|left| room = left)
                .is_none()
        });
        let lowest = lowest.unwrap_or(1) as u8;
        let sure = bodies.clone().filter(|&body| ranks[body as usize] > lowest);
        for body in sure.chain(bodies.filter(|&body| ranks[body as usize] == lowest)) {
            let Some(track) = scene.tracks.get(scene.world, body) else {
                continue;
            };
            if !packer.put(&Update::new(track.id.number, &track.kinematics)) {
                break;
            }
            let sent = &mut sent[body as usize];
            *sent = Sent {
                millis,
                changes: track.changes,
                message: acks.next,
                unanswered: 1,
                repeats: sent.repeats.saturating_sub(1),
                ..*sent
            };
        }
        if packer.len == empty {
            acks.idle = moment;
            return 0;
        }
        let (word, bit) = ClientAcks::bit(acks.next);
        (acks.came[word], acks.next) = (acks.came[word] & !bit, acks.next.wrapping_add(1));
        packer.len
    }
}

impl Scene<'_, '_> {
    /// A client that names no view looks from its first body.
    fn view(&self, acks: &ClientAcks) -> Option<View> {
        let own = self
            .own
            .first()
            .and_then(|&body| self.tracks.get(self.world, body));
        match acks.has_view {
            0 => own.map(|track| View {
                from: track.centre,
                toward: [0; 3],
            }),
            _ => Some(View {
                from: acks.from,
                toward: acks.toward,
            }),
        }
    }
}

fn priority(
    acks: &ClientAcks,
    sent: &mut Sent,
    track: &Track,
    millis: u32,
    view: Option<View>,
    own: bool,
) -> u32 {
    if track.is(Track::RESTING) {
        sent.body = 0;
        return 0;
    } else if sent.body != track.id.number {
        // A body that has just begun to move is the worst extrapolated.
        *sent = Sent {
            body: track.id.number,
            millis: millis.wrapping_sub(OVERDUE),
            changes: !track.changes,
            ..Sent::zeroed()
        };
    }
    let age = millis.wrapping_sub(sent.millis).min(1 << 20);
    acks.review(sent, age);
    let changed = sent.changes != track.changes;
    if (own && changed) || (sent.repeats > 0 && age >= REPEAT_MILLIS) {
        URGENT + age
    } else if changed {
        1 + age * weight(track, view) + (age.saturating_sub(OVERDUE) * 256).min(MOST_FOR_WAITING)
    } else {
        0
    }
}
