//! Plays the mod in the job's file, with two players who press buttons and send actions at random.

#![no_std]

extern crate alloc;

use alloc::vec::Vec;

use rubblestep::game::{Attachment, Context, Game};
use rubblestep::net::{INPUT_BYTES, PeerId, PlayerId};
use rubblestep::{
    Block, BodyDef, BodyKind, Error, Limits, MaterialId, Random, Section, VoxelBox, World,
};
use rubblestep_conformance::{Scene, Trial};
use rubblestep_mods::{Event, Mod, Module};
use talc::{ClaimOnOom, Span, Talc, Talck};

/// What `cargo rig run --mod` plays.
pub const RIG: Scene = Scene::of::<Played>();

static mut HEAP: [u8; 64 << 20] = [0; _];

#[global_allocator]
#[allow(unsafe_code, reason = "the shells have no allocator")]
// SAFETY: nothing else names the heap.
static ALLOCATOR: Talck<spin::Mutex<()>, ClaimOnOom> =
    Talc::new(unsafe { ClaimOnOom::new(Span::from_array(&raw mut HEAP)) }).lock();

/// The actions that the example mods know, and one that they do not.
const WORDS: [&str; 6] = ["fire", "left", "right", "up", "down", "?"];

/// A [`Mod`] whose action is the mod's own.
#[derive(Default, serde::Serialize, serde::Deserialize)]
struct Played(Mod);

impl Played {
    fn with<T>(
        &mut self,
        context: &mut Context<Self>,
        work: impl FnOnce(&mut Mod, &mut Context<Mod>) -> T,
    ) -> T {
        context.narrow(|event| event, |it| work(&mut self.0, it))
    }
}

impl Game for Played {
    const NAME: &str = "mod trial";
    const ATTACHED: &[Section] = <Mod as Game>::ATTACHED;
    type Input = [u8; INPUT_BYTES];
    type Action = Vec<u8>;
    type Event = Event;

    fn tick(&mut self, context: &mut Context<Self>) {
        self.with(context, Game::tick);
    }

    fn act(&mut self, context: &mut Context<Self>, from: PeerId, action: Vec<u8>) -> bool {
        self.with(context, |own, it| {
            own.act_bytes(it, from, &rubblestep_mods::action(&action))
        })
    }

    fn joined(&mut self, context: &mut Context<Self>, player: PlayerId) {
        self.with(context, |own, it| Game::joined(own, it, player));
    }

    fn attachment(&mut self) -> Option<&mut dyn Attachment> {
        Game::attachment(&mut self.0)
    }
}

impl Trial for Played {
    const LIMITS: Limits = {
        let mut limits = Limits::new(8192, 512);
        limits.materials = 511;
        limits
    };

    fn start_from(world: &mut World<'_>, file: &[u8]) -> Result<Self, Error> {
        let module = Module::new(file).map_err(|_| Error::Invalid("mod"))?;
        let block = Block::new([40, 40, 12], MaterialId::new(0, 1));
        let level = world
            .edit()
            .spawn(&BodyDef::new(BodyKind::Static), &block)?;
        world.edit().add_anchor(
            level,
            VoxelBox {
                min: [0; 3],
                max: [40, 40, 1],
            },
        )?;
        Ok(Self(Mod::default().with(module)))
    }

    fn input(&self, _: PlayerId, random: &mut Random) -> Self::Input {
        core::array::from_fn(|_| (random.below(16) == 0).into())
    }

    fn action(&self, _: &World<'_>, random: &mut Random) -> Option<Vec<u8>> {
        WORDS
            .get(random.below(48) as usize)
            .map(|word| word.as_bytes().into())
    }
}
