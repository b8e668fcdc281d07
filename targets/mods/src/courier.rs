//! Carries what a mod in a hybrid room sends beside the stream.

use alloc::vec::Vec;

use rubblestep::Error;
use rubblestep::hybrid::{Game, Play};
use rubblestep::net::{Address, Event, Room, Screen, Status};

use crate::{Draw, Modded, limits};

/// Sends a mod's screens to every peer of a hybrid room, and its client part's actions to the host.
///
/// Its screens use the channels 252 to 255 of the room's unreliable messages.
#[derive(Debug)]
pub struct Courier {
    screens: Vec<Screen<'static>>,
}

impl Courier {
    /// As owner it serves up to `viewers` others: the room's `capacity.peers`, or 0 if it cannot own.
    pub fn new(viewers: u8) -> Result<Self, Error> {
        let channels = u8::MAX - (limits::SCREENS as u8 - 1)..=u8::MAX;
        let screens = channels.map(|it| Screen::owned(it, limits::SCREEN_BYTES as u32, viewers));
        Ok(Self {
            screens: screens.collect::<Result<_, _>>()?,
        })
    }

    /// Call it with each of the room's events. It says whether that was one of its own messages.
    pub fn receive(&mut self, event: &Event<'_, ()>) -> bool {
        self.screens.iter_mut().any(|it| it.receive(event))
    }

    /// Call it before each of the room's updates.
    pub fn send<G: Game, A: Address>(&mut self, room: &mut Room<'_, Play<'_, Modded<G>>, A>) {
        while let Some(action) = room.state().game().mail.actions.front().cloned()
            && room.act_bytes(&action).is_ok()
        {
            room.state_mut().game_mut().mail.actions.pop_front();
        }
        if room.state().game().module().is_none() && self.screens.iter().all(|it| it.changes() == 0)
        {
            return;
        }
        for (number, screen) in self.screens.iter_mut().enumerate() {
            if room.status() == Status::Owning {
                let commands = room.state().game().screen(number);
                let recorded =
                    screen.record(|frame| commands.iter().try_for_each(|it| frame.push(it)));
                debug_assert!(
                    recorded.is_ok(),
                    "a mod cannot show more than a frame holds"
                );
            }
            screen.send(room);
        }
    }

    /// What this peer last saw on one of the mod's screens.
    pub fn screen(&self, number: usize) -> Vec<Draw> {
        self.screens
            .get(number)
            .map_or(Vec::new(), |it| it.commands().collect())
    }
}
