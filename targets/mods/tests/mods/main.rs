//! Mods, played offline and in simulated rooms.
//!
//! The example mods come from `tests/files/mods`, which hold what a release built. With
//! `RUBBLESTEP_MODS` they come from that folder instead.

mod examples;
mod faults;
mod party;
mod sandbox;
mod state;
mod stored;

use std::path::PathBuf;

use rubblestep::game::Play;
use rubblestep::net::{Effect, PeerId, Players, Replica, Step};
use rubblestep::*;
use rubblestep_mods::{Draw, Event, Mod, Module, Notice, limits};

const OWNER: PeerId = PeerId(1);

fn example(name: &str) -> Module {
    let stored = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/files/mods");
    let folder = PathBuf::from(std::env::var_os("RUBBLESTEP_MODS").unwrap_or(stored.into()));
    Module::new(&std::fs::read(folder.join(format!("{name}.wasm"))).unwrap()).unwrap()
}

/// A mod of one page that can call `$emit` and `$print`, with `body` in it.
fn written(body: &str) -> Module {
    let import = |own, name| {
        format!(
            r#"(import "rubblestep_1" "rubble_{name}" (func ${own} (param i32 i32 i32 i32) (result i32)))"#
        )
    };
    let imports = [
        ("emit", "game_emit"),
        ("print", "print"),
        ("blast", "blast"),
        ("spawn", "spawn"),
        ("carry", "carry"),
        ("message", "message"),
        ("random", "random"),
    ];
    let imports = imports.map(|(own, name)| import(own, name)).concat();
    // `$tell` emits a number.
    let text = format!(
        "(module {imports} (memory 1)
            (func $tell (param i32)
                (i64.store (i32.const 0) (i64.const 4)) (i32.store (i32.const 8) (local.get 0))
                (drop (call $emit (i32.const 0) (i32.const 16) (i32.const 0) (i32.const 0))))
            {body})"
    );
    Module::new(&wat::parse_str(text).unwrap()).unwrap()
}

fn told(number: i32) -> Notice {
    Notice::Emitted(number.to_le_bytes().into())
}

fn empty_world() -> World<'static> {
    World::owned(&limits::for_world(Limits::new(64, 8))).unwrap()
}

/// A block of 40×40×12 on the ground.
fn level() -> World<'static> {
    let mut world = empty_world();
    let block = Block::new([40, 40, 12], MaterialId::new(0, 1));
    let body = world
        .edit()
        .spawn(&BodyDef::new(BodyKind::Static), &block)
        .unwrap();
    world
        .edit()
        .add_anchor(
            body,
            VoxelBox {
                min: [0; 3],
                max: [40, 40, 1],
            },
        )
        .unwrap();
    world
}

fn lines(frame: &[Draw]) -> Vec<String> {
    let text = |it: &Draw| match it {
        Draw::Text { text, .. } => Some(text.clone()),
        _ => None,
    };
    frame.iter().filter_map(text).collect()
}

/// A room of one, with no network.
struct Solo {
    play: Play<'static, Mod>,
    notices: Vec<Notice>,
}

impl Solo {
    fn new(module: Module) -> Self {
        let play = Play::owned(Mod::default().with(module), level(), 8).unwrap();
        let mut solo = Self {
            play,
            notices: Vec::new(),
        };
        solo.apply(Step::Owner(OWNER));
        solo.apply(Step::Joined(OWNER, Players(1)));
        solo
    }

    fn blank() -> Play<'static, Mod> {
        Play::owned(Mod::default(), empty_world(), 8).unwrap()
    }

    fn apply(&mut self, step: Step<'_>) -> bool {
        self.play.apply(step, &mut |effect| {
            if let Effect::Event(Event::Mod(notice)) = effect {
                self.notices.push(notice);
            }
        })
    }

    fn act(&mut self, action: &[u8]) -> bool {
        self.apply(Step::Action(OWNER, &rubblestep_mods::action(action)))
    }

    fn replace(&mut self, module: Option<&Module>) -> bool {
        self.apply(Step::Action(OWNER, &rubblestep_mods::replacement(module)))
    }

    /// Plays that many ticks, and gives all notices since the last such call.
    fn run(&mut self, ticks: u32) -> Vec<Notice> {
        (0..ticks).for_each(|_| _ = self.apply(Step::Tick));
        std::mem::take(&mut self.notices)
    }

    /// The next tick must come out the same after a rewind, and in a loaded copy.
    fn check_tick(&mut self) {
        let tick = &mut |play: &mut Play<'static, Mod>| {
            play.apply_encoded(Step::Tick.encode(&mut [0; 16])?)
        };
        check_tick(
            &mut self.play,
            &mut Self::blank(),
            &mut vec![0; 1 << 20],
            tick,
        )
        .unwrap();
    }
}
