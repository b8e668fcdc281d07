//! Playing with no room: the calls that a stream's steps would make, with the game's own types.

use rubblestep_core::Error;

use super::{Game, Play};
use crate::net::{
    Departure, Effect, INPUT_BYTES, Identity, MAX_PLAYERS, PeerId, PlayerId, Players, Replica,
    Step, codec,
};

/// Passes on a game's events. With no room, there is nobody to eject.
fn events<E>(mut on: impl FnMut(E)) -> impl FnMut(Effect<E>) {
    move |effect| {
        if let Effect::Event(event) = effect {
            on(event);
        }
    }
}

/// For a game that is in no room. In one, any of these is a desync.
impl<G: Game> Play<'_, G> {
    /// Gives `peer` the first free seat, unless all are taken.
    pub fn add_player(
        &mut self,
        peer: PeerId,
        identity: Option<Identity>,
        on: impl FnMut(G::Event),
    ) -> Option<PlayerId> {
        let mut seats = (0..MAX_PLAYERS as u8).map(PlayerId);
        let player = seats.find(|&it| self.seats.peer_of(it).is_none())?;
        let effects = &mut events(on);
        self.apply(Step::Joined(peer, Players(1 << player.0)), effects);
        if let Some(who) = identity {
            self.play(effects, |game, it| game.identified(it, player, who));
        }
        Some(player)
    }

    /// Frees the seats of `peer`. After loading a saved game, call it for those who were playing.
    pub fn remove_peer(&mut self, peer: PeerId, on: impl FnMut(G::Event)) {
        self.apply(Step::Left(peer, Departure::Quit), &mut events(on));
    }

    /// Sets what `player` holds from now on.
    pub fn input(&mut self, player: PlayerId, input: &G::Input) -> Result<(), Error> {
        let (buffer, too_long) = (
            &mut [0; INPUT_BYTES],
            Error::Invalid("input: over 16 bytes"),
        );
        let bytes = codec::check::<G::Input>(codec::encode(input, buffer, too_long)?)?;
        Error::unless(self.seats.set_input(player, bytes), "player")
    }

    /// Carries out an action, and says whether the game accepted it.
    pub fn act(&mut self, from: PeerId, action: G::Action, on: impl FnMut(G::Event)) -> bool {
        self.play(&mut events(on), |game, it| game.act(it, from, action))
    }

    /// Plays one tick.
    pub fn advance(&mut self, on: impl FnMut(G::Event)) {
        self.apply(Step::Tick, &mut events(on));
    }
}
