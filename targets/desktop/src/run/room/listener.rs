//! One peer's dealings with the room's mod.

use std::collections::VecDeque;

use anyhow::Result;
use rubblestep::net::{Address, Event, MAX_PEERS, Room};
use rubblestep_mods::{Courier, Notice};

use super::OnNotice;
use super::mode::Seated;
use crate::run::modding::ModReport;

pub struct Listener {
    courier: Courier,
    /// Encoded actions that are still to be sent, each with its tick.
    pub unsent: VecDeque<(u64, Vec<u8>)>,
    pub tell: Option<OnNotice>,
    failures: u64,
}

impl Listener {
    pub fn new() -> Result<Self> {
        Ok(Self {
            courier: Courier::new(MAX_PEERS as u8)?,
            unsent: VecDeque::new(),
            tell: None,
            failures: 0,
        })
    }

    fn hear(&mut self, notice: &Notice) {
        self.failures += u64::from(matches!(notice, Notice::Failed(_)));
        self.tell.iter_mut().for_each(|tell| tell(notice));
    }

    pub fn see<'a, S: Seated<'a>>(&mut self, event: &Event<'_, S::Event>) {
        if let Some(notice) = S::notice_in(event, &mut self.courier) {
            self.hear(notice);
        }
    }

    /// Call it after each update.
    pub fn serve<'a, S: Seated<'a>, A: Address>(&mut self, room: &mut Room<'a, S, A>) {
        S::serve(room, &mut self.courier)
            .iter()
            .for_each(|it| self.hear(it));
        let mut is_sent = |(tick, action): &mut (u64, Vec<u8>)| {
            *tick <= room.tick() && room.act_bytes(action).is_ok()
        };
        while self.unsent.pop_front_if(&mut is_sent).is_some() {}
    }

    pub fn report<'a, S: Seated<'a>>(&self, state: &S) -> Option<ModReport> {
        let module = state.modded().module()?;
        Some(ModReport::new(module, self.failures, |it| {
            state.screen(&self.courier, it)
        }))
    }
}
