//! Runs the rig as a user does.

use std::path::Path;
use std::process::Command;

use rubblestep::recording::{Options, Recorder};
use rubblestep::{Annex, Block, BodyDef, BodyKind, Limits, MaterialId, Vec3, World, script};
use serde_json::Value;

pub struct Answer {
    pub status: i32,
    /// Standard output, then standard error.
    pub text: String,
    pub json: Value,
}

pub fn rig(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rubblestep-rig"));
    command.current_dir(folder);
    command
}

pub fn ask(mut rig: Command, arguments: &str) -> Answer {
    let output = rig.args(arguments.split(' ')).output().unwrap();
    Answer {
        status: output.status.code().unwrap(),
        json: serde_json::from_slice(&output.stdout).unwrap_or_default(),
        text: String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    }
}

impl Answer {
    #[track_caller]
    pub fn expect(&self, status: i32, words: &str) -> &Self {
        assert!(
            self.status == status && self.text.contains(words),
            "status {}:\n{}",
            self.status,
            self.text
        );
        self
    }
}

/// Twelve ticks of a falling cube of that `side`, nudged unrecorded at the tick `nudge`.
pub fn recording(limits: &Limits, side: u16, nudge: Option<u32>) -> Vec<u8> {
    let (mut world, mut file) = (World::owned(limits).unwrap(), Vec::new());
    let def = BodyDef::new(BodyKind::Dynamic).at(Vec3::from_ints(0, 0, 1));
    let cube = world
        .edit()
        .spawn(&def, &Block::new([side; 3], MaterialId::new(0, 1)))
        .unwrap();
    let mut recorder = Recorder::new(Options::new(script::GAME), 0, [0; 4]);
    recorder
        .start(&mut file, &mut world, &Annex::default())
        .unwrap();
    for tick in 0..12 {
        if nudge == Some(tick) {
            world.set_velocity(cube, Vec3::X, Vec3::ZERO).unwrap();
        }
        script::tick(&mut world, &[]).unwrap();
        recorder.tick(&mut file, &mut world, &[]).unwrap();
    }
    recorder
        .finish(&mut file, &mut world, &Annex::default())
        .unwrap();
    file
}
