//! A mod in a hybrid room: the owner runs its host part, and every peer a client part with a memory
//! of its own. Only the file is state.

use alloc::vec::Vec;

use rubblestep::game::Attachment;
use rubblestep::hybrid::{Client, Game, Host, Shared};
use rubblestep::net::{INPUT_BYTES, Identity, PeerId, PlayerId, Players};
use rubblestep::{BodyId, Section, World};

use crate::callback::Callback;
use crate::imports::{Outcome, Refusal};
use crate::message::Message;
use crate::modded::Mail;
use crate::part::Part;
use crate::screen::Screens;
use crate::side::{Access, Facts, Player, Request, Side};
use crate::{Modded, Module, Notice};

/// The high half of the mod's keys in the shared table, which keeps them apart from the game's.
const KEYS: u64 = u64::from_be_bytes(*b"mod\0\0\0\0\0");

fn entries<'s>(shared: &'s Shared<'_>) -> Vec<(u32, &'s [u8])> {
    let own = |(key, value): (u64, _)| Some((u32::try_from(key ^ KEYS).ok()?, value));
    shared.iter().filter_map(own).collect()
}

struct AsHost<'s, 'c, 'w, G> {
    host: &'s mut Host<'c, 'w, Modded<G>>,
    screens: &'s mut Screens,
}

impl<'w, G: Game> Side<'w> for AsHost<'_, '_, 'w, G> {
    fn access(&self) -> Access {
        Access::Change
    }

    fn world(&mut self) -> &mut World<'w> {
        self.host.world
    }

    fn facts(&self) -> Facts {
        let (tick, owner) = (self.host.tick(), self.host.owner());
        Facts {
            tick,
            owner,
            me: owner,
            is_hybrid: true,
        }
    }

    fn players(&self) -> Vec<Player> {
        let host = &self.host;
        let player = |(id, input)| {
            Some(Player {
                id,
                peer: host.peer_of(id)?,
                body: host.body_of(id),
                input,
            })
        };
        host.input_bytes().filter_map(player).collect()
    }

    fn shared(&self) -> Vec<(u32, &[u8])> {
        entries(self.host.shared)
    }

    /// While the stream is too far behind to take it, a notice is dropped rather than queued.
    fn tell(&mut self, notice: Notice) {
        _ = self
            .host
            .call_bytes(None, &Message::Notice(notice).encode());
    }

    fn request(&mut self, request: Request<'_>) -> Outcome {
        match request {
            Request::Share(key, Some(value)) => {
                self.host.shared.set_bytes(KEYS | u64::from(key), value)?
            }
            Request::Share(key, None) => self.host.shared.remove(KEYS | u64::from(key)),
            Request::Show(screen, frame) => self.screens[screen] = frame,
            Request::Call(to, call) => self.host.call_bytes(to, &Message::Call(call).encode())?,
            Request::Control(player, body) => self.host.control(player, body)?,
            Request::Act(_) => return Err(Refusal::NotHere),
        }
        Ok(())
    }
}

/// What the client part is given. While it drives a body, it has the world alone.
enum Reach<'s, 'c, 'w> {
    Room(&'s mut Client<'c, 'w>),
    World(&'s mut World<'w>),
}

struct AsClient<'s, 'c, 'w> {
    reach: Reach<'s, 'c, 'w>,
    mail: &'s mut Mail,
}

impl<'c, 'w> AsClient<'_, 'c, 'w> {
    fn client(&self) -> Option<&Client<'c, 'w>> {
        match &self.reach {
            Reach::Room(client) => Some(client),
            Reach::World(_) => None,
        }
    }
}

impl<'w> Side<'w> for AsClient<'_, '_, 'w> {
    fn access(&self) -> Access {
        self.client().map_or(Access::Push, |_| Access::Read)
    }

    fn world(&mut self) -> &mut World<'w> {
        match &mut self.reach {
            Reach::Room(client) => client.world,
            Reach::World(world) => world,
        }
    }

    /// On the owner the world's generator is the host part's, so this leaves it as it is.
    fn random(&mut self, bound: u32) -> u32 {
        self.mail.draws += 1;
        let label = u64::from(self.facts().me.0).rotate_right(16) ^ self.mail.draws;
        self.world().random().substream(label).below(bound)
    }

    fn facts(&self) -> Facts {
        let (tick, owner, me) =
            (self.client().map(|it| (it.tick(), it.owner(), it.me()))).unwrap_or_default();
        Facts {
            tick,
            owner,
            me,
            is_hybrid: true,
        }
    }

    fn players(&self) -> Vec<Player> {
        let player = |id| {
            let (client, input) = (self.client()?, [0; INPUT_BYTES]);
            Some(Player {
                id,
                peer: client.peer_of(id)?,
                body: client.body_of(id),
                input,
            })
        };
        Players(u32::MAX).iter().filter_map(player).collect()
    }

    fn shared(&self) -> Vec<(u32, &[u8])> {
        self.client().map_or(Vec::new(), |it| entries(it.shared))
    }

    fn tell(&mut self, notice: Notice) {
        self.mail.tell(notice);
    }

    fn request(&mut self, request: Request<'_>) -> Outcome {
        match request {
            Request::Act(_) if self.mail.actions.len() == Mail::MOST => return Err(Refusal::Busy),
            Request::Act(action) => self.mail.actions.push_back(crate::action(action)),
            _ => return Err(Refusal::NotHere),
        }
        Ok(())
    }
}

impl<G: Game> Modded<G> {
    fn as_host<T>(
        &mut self,
        host: &mut Host<Self>,
        work: impl FnOnce(&mut Part, &mut dyn Side<'_>) -> T,
    ) -> T {
        let screens = &mut self.state.display.screens;
        work(&mut self.state.part, &mut AsHost { host, screens })
    }

    fn call_client(
        &mut self,
        reach: Reach<'_, '_, '_>,
        callback: Callback,
        argument: u64,
        message: &[u8],
    ) {
        if self.client.life.module.as_ref() != self.module() {
            self.client.reset(self.module().cloned());
        }
        let side = &mut AsClient {
            reach,
            mail: &mut self.mail,
        };
        self.client.initialize(side);
        self.client.call(side, callback, argument, message);
    }
}

impl<G: Game> Game for Modded<G> {
    const NAME: &'static str = G::NAME;
    const VERSION: u32 = G::VERSION;
    const ATTACHED: &'static [Section] = &[Section::MOD_FILE];

    type Input = G::Input;
    type Action = G::Action;
    type Call = G::Call;

    fn host_tick(&mut self, host: &mut Host<Self>) {
        let before = self.as_host(host, |part, side| part.tick(side));
        self.game.host_tick(&mut host.narrow());
        self.as_host(host, |part, side| part.end_tick(side, before));
    }

    fn host_act(&mut self, host: &mut Host<Self>, from: PeerId, action: G::Action) -> bool {
        self.game.host_act(&mut host.narrow(), from, action)
    }

    fn host_act_bytes(&mut self, host: &mut Host<Self>, from: PeerId, bytes: &[u8]) -> bool {
        match Message::decode(bytes) {
            None => self.game.host_act_bytes(&mut host.narrow(), from, bytes),
            Some(message) => self.as_host(host, |part, side| part.obey(side, from, &message)),
        }
    }

    fn overhear_owner(&mut self, action: &[u8]) {
        if let Some(Message::Replace(code)) = Message::decode(action)
            && let Ok(module) = Module::unless_empty(code)
        {
            self.state.part.reset(module);
        }
    }

    fn joined(&mut self, host: &mut Host<Self>, player: PlayerId) {
        self.game.joined(&mut host.narrow(), player);
        self.as_host(host, |part, side| {
            part.seat_changed(side, Callback::Joined, player, &[])
        });
    }

    fn identified(&mut self, host: &mut Host<Self>, player: PlayerId, who: Identity) {
        self.game.identified(&mut host.narrow(), player, who);
        self.as_host(host, |part, side| {
            part.seat_changed(side, Callback::Identified, player, &who.0)
        });
    }

    fn left(&mut self, host: &mut Host<Self>, player: PlayerId) {
        self.as_host(host, |part, side| {
            part.seat_changed(side, Callback::Left, player, &[])
        });
        self.game.left(&mut host.narrow(), player);
    }

    fn took_over(&mut self, host: &mut Host<Self>) {
        self.game.took_over(&mut host.narrow());
        self.as_host(host, |part, side| part.take_over(side));
    }

    fn drive(&mut self, world: &mut World<'_>, body: BodyId, input: G::Input) {
        let bytes = &mut [0; INPUT_BYTES];
        // A room has carried it in as many bytes.
        _ = postcard::to_slice(&input, bytes);
        self.game.drive(world, body, input);
        self.call_client(
            Reach::World(world),
            Callback::Drive,
            crate::words::word_of(body),
            bytes,
        );
    }

    fn client_tick(&mut self, client: &mut Client) {
        self.game.client_tick(client);
        self.call_client(Reach::Room(client), Callback::ClientTick, 0, &[]);
    }

    fn client_call(&mut self, client: &mut Client, from: PeerId, call: G::Call) {
        self.game.client_call(client, from, call);
    }

    fn client_call_bytes(&mut self, client: &mut Client, from: PeerId, bytes: &[u8]) {
        match Message::decode(bytes) {
            None => self.game.client_call_bytes(client, from, bytes),
            Some(Message::Call(call)) => {
                self.call_client(Reach::Room(client), Callback::ClientCall, 0, call)
            }
            Some(Message::Notice(notice)) => self.mail.tell(notice),
            Some(_) => {}
        }
    }

    fn attachment(&mut self) -> Option<&mut dyn Attachment> {
        Some(&mut self.state)
    }
}
