//! One peer's dealings with the room's mod.

use std::collections::{BTreeMap, VecDeque};

use anyhow::Result;
use rubblestep::net::{ActionId, Address, Event, MAX_PEERS, Outcome, Room};
use rubblestep_mods::{Courier, Module, Notice};

use super::OnNotice;
use super::mode::Seated;
use crate::run::modding::{ModReport, refusal};

pub struct Listener {
    courier: Courier,
    /// Encoded actions that are still to be sent, each with its tick.
    pub unsent: VecDeque<(u64, Vec<u8>)>,
    /// Those that have been sent and have not ended, likewise.
    unsettled: BTreeMap<ActionId, u64>,
    /// The mod that is to take the place of the room's. A large one takes a while to send, and of
    /// those that come meanwhile only the last is wanted.
    pub next: Option<Module>,
    replacing: Option<ActionId>,
    pub tell: Option<OnNotice>,
    failures: u64,
}

impl Listener {
    pub fn new() -> Result<Self> {
        Ok(Self {
            courier: Courier::new(MAX_PEERS as u8)?,
            unsent: VecDeque::new(),
            unsettled: BTreeMap::new(),
            next: None,
            replacing: None,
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
        if let &Event::Settled(id, outcome) = event {
            let (tick, replacing) = (
                self.unsettled.remove(&id),
                self.replacing.take_if(|it| *it == id),
            );
            match (outcome, tick, replacing) {
                (Outcome::Committed, ..) | (_, None, None) => {}
                (_, Some(tick), _) => self.hear(&refusal(tick)),
                _ => self.hear(&Notice::Printed(
                    "the room did not take the new file, and keeps its mod".into(),
                )),
            }
        }
    }

    /// Call it after each update.
    pub fn serve<'a, S: Seated<'a>, A: Address>(&mut self, room: &mut Room<'a, S, A>) {
        S::serve(room, &mut self.courier)
            .iter()
            .for_each(|it| self.hear(it));
        while let Some((tick, action)) = self.unsent.front().filter(|it| it.0 <= room.tick())
            && let Ok(id) = room.act_bytes(action)
        {
            self.unsettled.insert(id, *tick);
            self.unsent.pop_front();
        }
        if self.replacing.is_none() {
            // A file that was only written again must not start the game again.
            self.next
                .take_if(|it| room.state().modded().module() == Some(it));
            let send = |it| room.act_bytes(&rubblestep_mods::replacement(Some(it))).ok();
            self.replacing = self.next.as_ref().and_then(send);
            self.next.take_if(|_| self.replacing.is_some());
        }
    }

    pub fn report<'a, S: Seated<'a>>(&self, state: &S) -> Option<ModReport> {
        let module = state.modded().module()?;
        Some(ModReport::new(module, self.failures, |it| {
            state.screen(&self.courier, it)
        }))
    }
}
