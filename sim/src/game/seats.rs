//! The part of the state that the stream writes and a game only reads.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::net::{INPUT_BYTES, MAX_PLAYERS, PeerId, PlayerId, Players};

/// An input's encoding, padded with zeros.
pub(crate) type Padded = [u8; INPUT_BYTES];

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Seat {
    peer: PeerId,
    input: Option<Padded>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Seats {
    pub version: u32,
    pub tick: u64,
    pub owner: PeerId,
    #[serde(deserialize_with = "crate::array::deserialize")]
    players: [Option<Seat>; MAX_PLAYERS],
}

impl Seats {
    /// More than its longest encoding, as a part.
    pub const BYTES: u32 = 48 + 24 * MAX_PLAYERS as u32;

    pub fn new(version: u32) -> Self {
        Self {
            version,
            ..Self::default()
        }
    }

    pub fn pad(input: &[u8]) -> Option<Padded> {
        let mut padded = [0; INPUT_BYTES];
        padded.get_mut(..input.len())?.copy_from_slice(input);
        Some(padded)
    }

    /// The default, if there is no input or it does not decode.
    pub fn decode<I: DeserializeOwned + Default>(input: Option<Padded>) -> I {
        input
            .and_then(|bytes| postcard::from_bytes(&bytes).ok())
            .unwrap_or_default()
    }

    pub fn inputs<I: DeserializeOwned + Default>(&self) -> impl Iterator<Item = (PlayerId, I)> {
        (0..).zip(&self.players).filter_map(|(player, seat)| {
            Some((PlayerId(player), Self::decode(seat.as_ref()?.input)))
        })
    }

    pub fn peer_of(&self, player: PlayerId) -> Option<PeerId> {
        self.players
            .get(usize::from(player.0))?
            .map(|seat| seat.peer)
    }

    /// The players that are on `peer`.
    pub fn players_of(&self, peer: PeerId) -> Players {
        let is_theirs = |seat: &Option<Seat>| seat.is_some_and(|it| it.peer == peer);
        Players((self.players.iter()).rfold(0, |all, seat| all << 1 | u32::from(is_theirs(seat))))
    }

    pub fn set_input(&mut self, player: PlayerId, input: &[u8]) -> bool {
        let seat = self
            .players
            .get_mut(usize::from(player.0))
            .and_then(Option::as_mut);
        seat.zip(Self::pad(input))
            .map(|(seat, input)| seat.input = Some(input))
            .is_some()
    }

    pub fn seat(&mut self, player: PlayerId, peer: PeerId) {
        self.players[usize::from(player.0)] = Some(Seat { peer, input: None });
    }

    /// A peer that is seated though the room has only just been founded, as in a saved game.
    pub fn left_over(&self) -> Option<PeerId> {
        let founded = self.owner == PeerId(1);
        self.players
            .iter()
            .flatten()
            .find(|_| founded)
            .map(|seat| seat.peer)
    }

    /// Frees the first seat that `peer` has.
    pub fn unseat(&mut self, peer: PeerId) -> Option<PlayerId> {
        let mut seats = (0..).zip(&mut self.players);
        seats.find_map(|(player, seat)| {
            seat.take_if(|seat| seat.peer == peer)
                .map(|_| PlayerId(player))
        })
    }
}
