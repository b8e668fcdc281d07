//! Which bodies each client hears of next.
//!
//! A body's claim is the time since it was last sent, times a weight for being near, in view and
//! fast. One that has waited long, or whose last update was lost, goes before all of those.

use bytemuck::{Pod, Zeroable};
use rubblestep_core::store::{Slice, Slot};
use rubblestep_hal::Micros;

use super::track::{Track, Tracks, largest};
use super::wire::{Heading, Packer, Receipt, Update, View};
use crate::World;
use crate::net::Viewer;

/// From this age in milliseconds a claim rises steeply, to well above any other.
const OVERDUE: u32 = 330;
const MOST_FOR_WAITING: u32 = 40_000;
const URGENT: u32 = 1 << 17;
/// After a loss an update is sent this often and this far apart, as there is no time to learn of
/// a second loss before the body's second is up.
const REPEATS: u8 = 5;
const REPEAT_MILLIS: u32 = 40;
/// A message is lost once so many later ones have come, or it has gone unanswered for so long.
const REORDERING: i16 = 3;
const PATIENCE_MILLIS: u32 = 600;
/// Claims are ranked by their leading three bits.
const RANKS: usize = 128;

/// What one client was last sent of one body.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Sent {
    body: u32,
    millis: u32,
    /// Which course it was.
    changes: u32,
    message: u16,
    unanswered: u8,
    repeats: u8,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Line {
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

impl Line {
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
    let fast = (largest(track.course.velocity).floor_int() as u32 / 16).min(8);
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

/// 0 for no claim.
fn rank(claim: u32) -> u8 {
    claim
        .checked_ilog2()
        .map_or(0, |log| 1 + 4 * log + (claim << 2 >> log & 3))
        .min(RANKS as u32 - 1) as u8
}

rubblestep_core::carved! {
    pub struct Queues<'a>(clients: u32, bodies: u32) {
        lines: Slice<'a, Line> = (clients),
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

impl Queues<'_> {
    fn line(&mut self, viewer: Viewer) -> Option<(&mut Line, &mut [Sent], &mut [u8])> {
        let line = self.lines.get_mut(viewer.place)?;
        let sent = self.sent.chunks_mut(self.ranks.len()).nth(viewer.place)?;
        if line.serial != viewer.serial {
            *line = Line {
                serial: viewer.serial,
                next: 1,
                idle: [u16::MAX; 2],
                ..Line::zeroed()
            };
            sent.fill(Sent::zeroed());
        }
        Some((line, sent, &mut self.ranks))
    }

    pub fn take_receipt(&mut self, viewer: Viewer, receipt: &Receipt) {
        let Some((line, ..)) = self.line(viewer) else {
            return;
        };
        let seen = u64::from_le_bytes(receipt.seen);
        for back in (0..64).filter(|back| seen >> back & 1 == 1) {
            let (word, bit) = Line::bit(receipt.newest.wrapping_sub(back));
            line.came[word] |= bit;
        }
        if receipt.newest.wrapping_sub(line.newest) as i16 >= 0 {
            line.newest = receipt.newest;
            if let Some(View { from, toward }) = receipt.view {
                (line.from, line.toward, line.has_view) = (from, toward, 1);
            }
        }
    }

    /// Writes a message of the bodies with the best claims, and gives its length, or 0 if none has any.
    pub fn write(
        &mut self,
        now: Micros,
        viewer: Viewer,
        scene: &Scene<'_, '_>,
        buffer: &mut [u8],
    ) -> usize {
        let millis = (now.0 / 1000) as u32;
        let moment = [scene.tick as u16, (millis / REPEAT_MILLIS) as u16];
        let Some((line, sent, ranks)) = self.line(viewer).filter(|(line, ..)| line.idle != moment)
        else {
            return 0;
        };
        let bodies = 1..=scene.world.highest_body_slot();
        let (view, mut counts) = (scene.view(line), [0; RANKS]);
        for body in bodies.clone() {
            let track = scene.tracks.get(scene.world, body);
            let claim = track.map_or(0, |track| {
                claim(
                    line,
                    &mut sent[body as usize],
                    track,
                    millis,
                    view,
                    scene.own.contains(&body),
                )
            });
            ranks[body as usize] = rank(claim);
            counts[usize::from(ranks[body as usize])] += 1;
        }
        let mut packer = Packer { buffer, len: 0 };
        packer.put(&Heading {
            number: line.next.to_le_bytes(),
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
            if !packer.put(&Update::new(track.id.number, &track.course)) {
                break;
            }
            let sent = &mut sent[body as usize];
            *sent = Sent {
                millis,
                changes: track.changes,
                message: line.next,
                unanswered: 1,
                repeats: sent.repeats.saturating_sub(1),
                ..*sent
            };
        }
        if packer.len == empty {
            line.idle = moment;
            return 0;
        }
        let (word, bit) = Line::bit(line.next);
        (line.came[word], line.next) = (line.came[word] & !bit, line.next.wrapping_add(1));
        packer.len
    }
}

impl Scene<'_, '_> {
    /// A client that names no view looks from its first body.
    fn view(&self, line: &Line) -> Option<View> {
        let own = self
            .own
            .first()
            .and_then(|&body| self.tracks.get(self.world, body));
        match line.has_view {
            0 => own.map(|track| View {
                from: track.centre,
                toward: [0; 3],
            }),
            _ => Some(View {
                from: line.from,
                toward: line.toward,
            }),
        }
    }
}

fn claim(
    line: &Line,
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
        // A body that has just begun to move is the worst guessed.
        *sent = Sent {
            body: track.id.number,
            millis: millis.wrapping_sub(OVERDUE),
            changes: !track.changes,
            ..Sent::zeroed()
        };
    }
    let age = millis.wrapping_sub(sent.millis).min(1 << 20);
    line.review(sent, age);
    let changed = sent.changes != track.changes;
    if (own && changed) || (sent.repeats > 0 && age >= REPEAT_MILLIS) {
        URGENT + age
    } else if changed {
        1 + age * weight(track, view) + (age.saturating_sub(OVERDUE) * 256).min(MOST_FOR_WAITING)
    } else {
        0
    }
}
