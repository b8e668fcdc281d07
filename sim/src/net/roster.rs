//! The room's own part of the fold: who is in it, who owns it, and how far the stream has come.

use serde::{Deserialize, Serialize};

use super::address::Packed;
use super::entry::{LogEntry, PIECE_BYTES};
use super::ring::{MAX_OFFSET, Malformed};
use super::{INPUT_BYTES, MAX_PEERS, PeerId, Players};

/// More than the longest encoding of a roster.
pub const ROSTER_BYTES: u32 = 160 + 92 * MAX_PEERS as u32;
/// After a desync every tick is checked for so long.
const WATCH_SECONDS: u64 = 5;
/// Desyncs that are further apart do not add up.
const FORGIVING_SECONDS: u64 = 60;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Member {
    pub id: PeerId,
    #[serde(deserialize_with = "crate::array::deserialize")]
    pub address: Packed,
    pub can_own: bool,
    pub players: Players,
    /// How many of its requests have been ordered, and how many of those were actions.
    pub requests: u32,
    pub actions: u32,
    /// Which of its last 64 actions were accepted, the latest in the lowest bit. With these a peer
    /// that skips ahead by a snapshot still learns how each ended.
    pub outcomes: u64,
    /// Where its unfinished large action starts in the stream.
    pub large_from: Option<u64>,
    /// How many desyncs it has had in close succession under this owner, and the tick of the last.
    pub desyncs: u8,
    pub desync_tick: u64,
}

/// The last few epochs, the latest first, each as its id and the offset at which it began.
/// An id is the epoch's number in the high half and a nonce in the low.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lineage {
    epochs: [(u64, u64); 4],
    /// The offset after the last entry applied.
    pub index: u64,
}

impl Lineage {
    pub fn epoch(&self) -> u64 {
        self.epochs[0].0
    }

    /// Whether the stream of `other` is the beginning of this one, or all of it.
    pub fn continues(&self, other: &Self) -> bool {
        let ends = [self.index]
            .into_iter()
            .chain(self.epochs.map(|(_, start)| start));
        (self.epochs.iter().zip(ends))
            .any(|(&(id, _), end)| id == other.epoch() && other.index <= end)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Roster {
    pub lineage: Lineage,
    pub tick: u64,
    pub tick_rate: u16,
    pub paused: bool,
    pub hash_interval: u32,
    /// Every tick before this is checked.
    watch_until: u64,
    pub owner: PeerId,
    /// The last id given out.
    newest: PeerId,
    #[serde(deserialize_with = "crate::array::deserialize")]
    members: [Option<Member>; MAX_PEERS],
}

impl Roster {
    pub fn new(tick_rate: u16, hash_interval: u32) -> Self {
        Self {
            tick_rate,
            hash_interval,
            ..Self::default()
        }
    }

    /// Whether a roster that came from another peer is safe to compute with.
    pub fn is_sane(&self) -> bool {
        self.tick < 1 << 42
            && self.lineage.index < MAX_OFFSET
            && (1..=1000).contains(&self.tick_rate)
    }

    /// Whether the state with that many ticks behind it is hashed.
    pub fn is_checked(&self, tick: u64) -> bool {
        tick < self.watch_until || tick.checked_rem(self.hash_interval.into()) == Some(0)
    }

    /// The most ticks to play at once after a hitch: a quarter of a second.
    pub fn catch_up_ticks(&self) -> u64 {
        u64::from(self.tick_rate / 4).max(2)
    }

    fn recent_desyncs(&self, member: &Member) -> u8 {
        let since = self.tick.saturating_sub(member.desync_tick);
        member.desyncs * u8::from(since < FORGIVING_SECONDS * u64::from(self.tick_rate))
    }

    /// Whether two or more others all keep differing from the owner, and one could take over.
    pub fn is_owner_outvoted(&self) -> bool {
        let others = || self.members().filter(|member| member.id != self.owner);
        others().count() > 1
            && others().all(|member| self.recent_desyncs(member) > 1)
            && self.successor(PeerId(0)).is_some()
    }

    pub fn members(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().flatten()
    }

    pub fn member(&self, id: PeerId) -> Option<&Member> {
        self.members().find(|member| member.id == id)
    }

    pub fn member_mut(&mut self, id: PeerId) -> Option<&mut Member> {
        self.members
            .iter_mut()
            .flatten()
            .find(|member| member.id == id)
    }

    pub fn next_id(&self) -> PeerId {
        PeerId(self.newest.0.wrapping_add(1))
    }

    fn seated(&self) -> u32 {
        self.members()
            .fold(0, |seats, member| seats | member.players.0)
    }

    /// The lowest `count` free seats, if there are that many.
    pub fn free_seats(&self, count: u8) -> Option<Players> {
        let free = Players(!self.seated()).iter().take(count.into());
        let seats = free.fold(0u32, |seats, player| seats | 1 << player.0);
        (seats.count_ones() == u32::from(count)).then_some(Players(seats))
    }

    /// The first member after `tried`, in the order of joining, that could take over.
    pub fn successor(&self, tried: PeerId) -> Option<&Member> {
        self.members()
            .filter(|member| member.can_own && member.id != self.owner && member.id > tried)
            .min_by_key(|member| member.id)
    }

    /// Whether `entry` may come next.
    pub fn allows(&self, entry: &LogEntry<'_>) -> bool {
        match *entry {
            LogEntry::Tick => !self.paused,
            LogEntry::Idle
            | LogEntry::Pause(_)
            | LogEntry::Epoch(..)
            | LogEntry::Check(_)
            | LogEntry::Output(_)
            | LogEntry::Hash
            | LogEntry::Identity(..)
            | LogEntry::Refused => true,
            LogEntry::Input(peer, player, bytes) => {
                let plays = |it: &Member| it.players.contains(player);
                bytes.len() <= INPUT_BYTES && self.member(peer).is_some_and(plays)
            }
            LogEntry::Action(peer, bytes) | LogEntry::Piece(peer, _, bytes) => {
                bytes.len() <= PIECE_BYTES && self.member(peer).is_some()
            }
            LogEntry::Large(peer) | LogEntry::Leave(peer, _) | LogEntry::Differs(peer, _) => {
                self.member(peer).is_some()
            }
            LogEntry::Join(peer, .., players) => {
                peer == self.next_id()
                    && players.0 & self.seated() == 0
                    && self.members().count() < MAX_PEERS
            }
        }
    }

    /// Takes in the entry that ends at `next`.
    pub fn apply(&mut self, entry: &LogEntry<'_>, next: u64) -> Result<(), Malformed> {
        if !self.allows(entry) {
            return Err(Malformed);
        }
        let at = core::mem::replace(&mut self.lineage.index, next);
        if let Some(member) = entry.sender().and_then(|peer| self.member_mut(peer)) {
            member.requests = member.requests.wrapping_add(1);
            if let LogEntry::Piece(_, true, _) = entry {
                member.large_from = Some(at);
            }
        }
        match *entry {
            LogEntry::Tick => self.tick += 1,
            LogEntry::Pause(paused) => self.paused = paused,
            LogEntry::Epoch(owner, nonce) => {
                let id = ((self.lineage.epoch() >> 32) + 1) << 32 | u64::from(nonce);
                let [first, second, third, _] = self.lineage.epochs;
                (self.lineage.epochs, self.owner) = ([(id, at), first, second, third], owner);
                self.members
                    .iter_mut()
                    .flatten()
                    .for_each(|member| member.desyncs = 0);
            }
            LogEntry::Differs(peer, tick) => {
                self.watch_until = self.tick + WATCH_SECONDS * u64::from(self.tick_rate);
                let before = self.member(peer).map_or(0, |it| self.recent_desyncs(it));
                let member = self.member_mut(peer).ok_or(Malformed)?;
                (member.desyncs, member.desync_tick) = (before.saturating_add(1), tick);
            }
            LogEntry::Join(peer, address, can_own, players) => {
                let free = self.members.iter_mut().find(|place| place.is_none());
                *free.ok_or(Malformed)? = Some(Member {
                    id: peer,
                    address,
                    can_own,
                    players,
                    ..Member::default()
                });
                self.newest = peer;
            }
            LogEntry::Leave(peer, _) => {
                for place in &mut self.members {
                    place.take_if(|member| member.id == peer);
                }
            }
            _ => {}
        }
        Ok(())
    }

    pub fn note_outcome(&mut self, peer: PeerId, accepted: bool) {
        if let Some(member) = self.member_mut(peer) {
            member.actions = member.actions.wrapping_add(1);
            member.outcomes = member.outcomes << 1 | u64::from(accepted);
        }
    }
}
