//! Constructors that own their memory, on a heap that refuses large blocks.

#![allow(unsafe_code, reason = "an allocator cannot be written without it")]

use std::alloc::{GlobalAlloc, Layout, System};

use rubblestep::file::FileError;
use rubblestep::game::{Context, Game, Play};
use rubblestep::hal::Node;
use rubblestep::net::{Config, Event, Key, PeerId, Room, Step};
use rubblestep::recording::{Options, Witness};
use rubblestep::{Error, Limits, World};

const TOO_MUCH: u32 = 1 << 28;

struct SmallHeap;

// SAFETY: every block comes from the system's allocator, and goes back to it.
unsafe impl GlobalAlloc for SmallHeap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match layout.size() < TOO_MUCH as usize {
            true => unsafe { System.alloc(layout) },
            false => std::ptr::null_mut(),
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static HEAP: SmallHeap = SmallHeap;

#[derive(Default, serde::Serialize, serde::Deserialize)]
struct Idle;

impl Game for Idle {
    const NAME: &str = "idle";
    type Input = ();
    type Action = ();
    type Event = ();

    fn tick(&mut self, _: &mut Context<Self>) {}

    fn act(&mut self, _: &mut Context<Self>, _: PeerId, (): ()) -> bool {
        true
    }
}

fn play() -> Play<'static, Idle> {
    Play::owned(Idle, World::owned(&Limits::new(0, 0)).unwrap(), 16).unwrap()
}

fn says_how_much(error: Option<Error>) -> bool {
    matches!(error, Some(Error::OutOfMemory(bytes)) if bytes >= TOO_MUCH as usize)
}

#[test]
fn a_world_says_how_much_it_wanted() {
    let mut limits = Limits::new(0, 0);
    limits.journal_bytes = TOO_MUCH;
    assert!(says_how_much(World::owned(&limits).err()));
}

#[test]
fn a_room_says_how_much_it_wanted() {
    let mut config = Config::new(Key::new([0; 16]), 0);
    config.snapshot_bytes = TOO_MUCH;
    assert!(says_how_much(Room::<_, Node>::owned(play(), &config).err()));
}

#[test]
fn a_witness_records_nothing_and_says_how_much_it_wanted() {
    let mut options = Options::new(1);
    options.step_bytes = TOO_MUCH;
    let mut witness = Witness::owned(play(), options, Vec::new());
    witness.see(&Event::Confirmed(Step::Tick));
    assert!(witness.sink().is_empty());
    assert!(matches!(witness.finish(), Err(FileError::World(why)) if says_how_much(Some(why))));
}
