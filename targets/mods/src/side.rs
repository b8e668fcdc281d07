//! What a running mod can reach, whichever part of whichever kind of room it runs in.

use alloc::sync::Arc;
use alloc::vec::Vec;

use rubblestep::net::{INPUT_BYTES, PeerId, PlayerId};
use rubblestep::{BodyId, World};

use crate::imports::Outcome;
use crate::{Draw, Notice};

/// What an import does, and so who may call it. Each allows those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Read,
    /// Velocities and forces, which a hybrid client may predict.
    Push,
    Change,
}

#[derive(Clone, Copy, Default)]
pub struct Facts {
    pub tick: u64,
    pub owner: PeerId,
    /// 0 in a rollback room, where nothing may depend on it.
    pub me: PeerId,
    pub is_hybrid: bool,
}

pub struct Player {
    pub id: PlayerId,
    pub peer: PeerId,
    pub body: Option<BodyId>,
    pub input: [u8; INPUT_BYTES],
}

/// What only some sides can do.
pub enum Request<'r> {
    Share(u32, Option<&'r [u8]>),
    Show(usize, Arc<[Draw]>),
    Call(Option<PeerId>, &'r [u8]),
    Control(PlayerId, Option<BodyId>),
    Act(&'r [u8]),
}

pub trait Side<'w> {
    fn access(&self) -> Access;
    fn world(&mut self) -> &mut World<'w>;
    /// A number below `bound`.
    fn random(&mut self, bound: u32) -> u32 {
        self.world().random().below(bound)
    }
    fn facts(&self) -> Facts;
    fn players(&self) -> Vec<Player>;
    /// The mod's entries of the shared table, in the order of their keys.
    fn shared(&self) -> Vec<(u32, &[u8])>;
    fn tell(&mut self, notice: Notice);
    fn request(&mut self, request: Request<'_>) -> Outcome;
}
