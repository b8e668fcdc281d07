//! The owner's changes on their way into the stream, and out of it on a client.

use rubblestep_core::layer::check_pose;
use rubblestep_core::store::{Slice, Slot};
use rubblestep_core::{BodyId, BreakRules, Error, Leaf, Leaves, Limits, Pose, Section};
use serde::{Deserialize, Serialize};

use super::track::{Kinematics, Track, Traits};
use super::wire::Packer;
use super::{Game, Play};
use crate::net::{PeerId, PlayerId, Players};

/// A body rests once its pose has not changed for this part of a second.
const QUIET_SHARE: u32 = 10;
/// More than a record takes beside the bytes in it.
const RECORD_BYTES: usize = 8;
/// The sections that commands do not carry, and that clients need whole.
const RULES: [Section; 3] = [
    Section::BREAK_RULES,
    Section::SETTINGS,
    Section::JOINT_RULES,
];

/// The bytes of a [`Step::Output`](crate::net::Step::Output) are these, one after another.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum OutputRecord<'a> {
    /// Part of some transactions, and whether they end with it.
    Commands(&'a [u8], bool),
    /// A leaf, by its section and key. No bytes stand for the default break rules.
    Rule(u8, u64, &'a [u8]),
    Shared(u64, Option<&'a [u8]>),
    /// Where a new body is, so that a joiner has somewhere to put it.
    Born(u32, Pose),
    /// A body has come to rest there, or where it last did.
    Rests(u32, Option<Pose>),
    Traits(u32, Traits),
    Control(PlayerId, BodyId),
    Call(Option<PeerId>, &'a [u8]),
}

rubblestep_core::carved! {
    /// What the owner has still to send.
    pub struct OutputQueue<'a>(limits: &Limits, call_bytes: u32) {
        calls: Slice<'a, u8> = (call_bytes),
        /// The hash of each joint's rules as they were sent, by its slot.
        joints: Slice<'a, u64> = (limits.joints.saturating_add(1)),
        ..
        calls_len: usize,
        /// The same for each of the sections of rules.
        rules: [Option<u64>; 3],
        /// How much of the world's commands has gone.
        commands: usize,
        /// A bit for each player whose body has changed.
        pub controls: u32,
        /// The last body that was looked at, and how many more may have something to say.
        body: Slot,
        bodies_left: u32,
        /// Whether the game may have moved bodies since they were last looked at.
        pub may_have_moved: bool,
    }
}

impl OutputQueue<'_> {
    pub fn queue(&mut self, record: &OutputRecord<'_>) -> Result<(), Error> {
        let mut packer = Packer {
            buffer: &mut self.calls,
            len: self.calls_len,
        };
        if !packer.put(record) {
            return Err(Error::Full(rubblestep_core::Resource::CallBytes));
        }
        self.calls_len = packer.len;
        Ok(())
    }

    pub fn reset(&mut self) {
        self.joints.fill(0);
        (self.calls_len, self.rules, self.commands, self.controls) = Default::default();
    }
}

impl<G: Game> Play<'_, G> {
    /// Notes which bodies have moved.
    pub(super) fn watch_bodies(&mut self) {
        for body in 1..=self.world.highest_body_slot() {
            let Some(track) = self.memory.tracks.entry(&self.world, body) else {
                continue;
            };
            let kinematics = Kinematics::of(&self.world, body);
            let swerved = !track.is(Track::RESTING)
                && bytemuck::bytes_of(&kinematics) != bytemuck::bytes_of(&track.kinematics);
            if kinematics.pose != track.kinematics.pose || swerved || track.tick == 0 {
                (track.kinematics, track.tick, track.changes) =
                    (kinematics, self.host_ticks, track.changes.wrapping_add(1));
                track.centre = kinematics
                    .pose
                    .to_world(self.world.pivot_at(body))
                    .to_array()
                    .map(|it| it.round_int());
                track.set(Track::RESTING, false);
            }
        }
        (
            self.memory.output.bodies_left,
            self.memory.output.may_have_moved,
        ) = (self.world.highest_body_slot(), false);
    }

    /// Each kind of change waits for those before it, which it may refer to.
    pub(super) fn write_output(&mut self, buffer: &mut [u8]) -> usize {
        if self.memory.output.may_have_moved {
            self.watch_bodies();
        }
        let out = &mut Packer { buffer, len: 0 };
        if self.write_commands(out)
            && self.write_rules(out)
            && self
                .memory
                .shared
                .send_changes(&mut |key, value| out.put(&OutputRecord::Shared(key, value)))
            && self.write_controls(out)
            && self.write_bodies(out)
        {
            self.write_calls(out);
        }
        out.len
    }

    fn write_commands(&mut self, out: &mut Packer<'_>) -> bool {
        let sent = &mut self.memory.output.commands;
        let rest = self.world.commands().get(*sent..).unwrap_or_default();
        let piece = &rest[..rest.len().min(out.room() - RECORD_BYTES)];
        let last = piece.len() == rest.len();
        if !piece.is_empty() {
            out.put(&OutputRecord::Commands(piece, last));
        }
        *sent += piece.len();
        if last {
            *sent = 0;
            self.world.clear_commands();
        }
        last
    }

    fn write_rules(&mut self, out: &mut Packer<'_>) -> bool {
        (0..RULES.len()).all(|at| {
            let hash = Some(self.world.section_hash(RULES[at]));
            let sent = self.memory.output.rules[at] == hash || self.write_section(RULES[at], out);
            self.memory.output.rules[at] = hash.filter(|_| sent);
            sent
        })
    }

    fn write_section(&mut self, section: Section, out: &mut Packer<'_>) -> bool {
        let mut put =
            |leaf: Leaf<'_>| out.put(&OutputRecord::Rule(section.0, leaf.key, leaf.bytes));
        if section == Section::JOINT_RULES {
            return self.world.visit_joint_rules(&mut |joint, leaf| {
                let sent = &mut self.memory.output.joints[joint as usize];
                (*sent == leaf.hash() || put(leaf))
                    .then(|| *sent = leaf.hash())
                    .is_some()
            });
        } else if self.world.section_hash(section) == 0 {
            return put(Leaf {
                section,
                key: 0,
                bytes: &[],
            });
        }
        self.world
            .visit_leaves(section, &mut |leaf| put(leaf).then_some(()).ok_or(()))
            .is_ok()
    }

    fn write_controls(&mut self, out: &mut Packer<'_>) -> bool {
        Players(self.memory.output.controls).iter().all(|player| {
            let sent = out.put(&OutputRecord::Control(
                player,
                self.controls[usize::from(player.0)],
            ));
            self.memory.output.controls &= !(u32::from(sent) << player.0);
            sent
        })
    }

    /// The scan of the bodies goes on from where it stopped, so that a busy stream starves none.
    fn write_bodies(&mut self, out: &mut Packer<'_>) -> bool {
        let quiet = u64::from(self.world.settings().tick_rate / QUIET_SHARE);
        while self.memory.output.bodies_left > 0 {
            let body = self.memory.output.body % self.world.highest_body_slot().max(1) + 1;
            if let Some(track) = self.memory.tracks.entry(&self.world, body) {
                let rests = self.host_ticks > track.tick + quiet;
                if !write_body(track, Traits::of(&self.world, body), rests, out) {
                    return false;
                }
            }
            self.memory.output.body = body;
            self.memory.output.bodies_left -= 1;
        }
        true
    }

    fn write_calls(&mut self, out: &mut Packer<'_>) {
        let (start, output) = (out.len, &mut self.memory.output);
        let mut rest = &output.calls[..output.calls_len];
        while let Ok((record, after)) = postcard::take_from_bytes::<OutputRecord<'_>>(rest)
            && out.put(&record)
        {
            rest = after;
        }
        let sent = out.len - start;
        output.calls.copy_within(sent..output.calls_len, 0);
        output.calls_len -= sent;
        self.read_output(&out.buffer[start..out.len]);
    }

    /// A record that is refused is passed over. If it mattered, the next hash shows it.
    pub(super) fn read_output(&mut self, mut bytes: &[u8]) -> bool {
        let mut accepted = true;
        while let Ok((record, rest)) = postcard::take_from_bytes(bytes) {
            accepted &= self.read_record(&record).is_ok();
            bytes = rest;
        }
        accepted && bytes.is_empty()
    }

    fn read_record(&mut self, record: &OutputRecord<'_>) -> Result<(), Error> {
        match *record {
            OutputRecord::Commands(piece, last) => return self.read_commands(piece, last),
            OutputRecord::Rule(tag, _, []) if Section(tag) == Section::BREAK_RULES => {
                self.world.edit().set_break_rules(&BreakRules::default())
            }
            OutputRecord::Rule(tag, key, bytes) => {
                Error::unless(RULES.contains(&Section(tag)), "section")?;
                self.world.load_leaf(Leaf {
                    section: Section(tag),
                    key,
                    bytes,
                })?;
            }
            OutputRecord::Shared(key, Some(value)) => {
                self.memory.shared.store(key, value).map(drop)?
            }
            OutputRecord::Shared(key, None) => self.memory.shared.erase(key),
            OutputRecord::Born(body, pose) => self.read_rest(body, Some(pose), false)?,
            OutputRecord::Rests(body, pose) => self.read_rest(body, pose, true)?,
            OutputRecord::Traits(body, traits) => {
                let (_, track) = self.memory.tracks.numbered(&self.world, body)?;
                track.traits = traits;
                traits.give(&mut self.world, track.id)?;
            }
            OutputRecord::Control(player, body) => {
                *self
                    .controls
                    .get_mut(usize::from(player.0))
                    .ok_or(Error::Malformed)? = body
            }
            OutputRecord::Call(to, bytes) if to.is_none_or(|to| Some(to) == self.me) => {
                let from = self.seats.owner;
                self.as_client(|game, client| game.client_call_bytes(client, from, bytes));
            }
            OutputRecord::Call(..) => {}
        }
        Ok(())
    }

    fn read_commands(&mut self, piece: &[u8], last: bool) -> Result<(), Error> {
        let (start, end) = (self.inbox_len, self.inbox_len.saturating_add(piece.len()));
        self.inbox_len = if last { 0 } else { end };
        self.memory
            .inbox
            .get_mut(start..end)
            .ok_or(Error::Malformed)?
            .copy_from_slice(piece);
        if last {
            self.world.edit().relay(&self.memory.inbox[..end])?;
        }
        Ok(())
    }

    fn read_rest(&mut self, body: u32, pose: Option<Pose>, rests: bool) -> Result<(), Error> {
        let (_, track) = self.memory.tracks.numbered(&self.world, body)?;
        let pose = pose.unwrap_or(track.rest);
        check_pose(&pose)?;
        track.rest = pose;
        track.set(Track::PLACED, true);
        // This comes before its tick in the stream, and poses of later ticks may have come before it.
        if rests && track.tick <= self.seats.tick {
            track.tick = self.seats.tick + 1;
            track.set(Track::RESTING, true);
            track.set(Track::FRESH, false);
        }
        Ok(())
    }
}

fn write_body(track: &mut Track, traits: Traits, rests: bool, out: &mut Packer<'_>) -> bool {
    let (body, pose) = (track.id.number, track.kinematics.pose);
    if traits != track.traits {
        if !out.put(&OutputRecord::Traits(body, traits)) {
            return false;
        }
        track.traits = traits;
    }
    let record = match (track.is(Track::PLACED), rests && !track.is(Track::RESTING)) {
        (true, false) => return true,
        (false, false) => OutputRecord::Born(body, pose),
        (placed, true) => OutputRecord::Rests(
            body,
            Some(pose).filter(|&pose| !placed || pose != track.rest),
        ),
    };
    let sent = out.put(&record);
    if sent {
        track.rest = pose;
        track.set(Track::PLACED, true);
        track.set(Track::RESTING, rests);
    }
    sent
}
