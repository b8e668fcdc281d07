//! What a mod's memory adds to a predicted tick, beside copying and hashing all of it.

use std::hint::black_box;
use std::time::Duration;

use anyhow::{Result, ensure};
use rubblestep::game::Play;
use rubblestep::{Leaf, Leaves, Limits, Section, World};
use rubblestep_mods::{Mod, Module};

use crate::times::timed;

const MEMORY_BYTES: usize = 1 << 20;
const ROUNDS: usize = 501;

/// None of its memory is zeros, and each tick rewrites `changed` bytes of that. It has both of a
/// tick's callbacks, as every mod in Rust has.
fn play(changed: Option<usize>) -> Result<Play<'static, Mod>> {
    let mut game = Mod::default();
    if let Some(bytes) = changed {
        let text = format!(
            r#"(module (memory 16) (global $ticks (mut i32) (i32.const 1))
                (func (export "start") (memory.fill (i32.const 0) (i32.const 1) (i32.const {MEMORY_BYTES})))
                (func (export "tick")
                    (global.set $ticks (i32.add (global.get $ticks) (i32.const 1)))
                    (memory.fill (i32.const 65536) (global.get $ticks) (i32.const {bytes})))
                (func (export "stepped")))"#
        );
        game = game.with(Module::new(&wat::parse_str(text)?)?);
    }
    Ok(Play::owned(game, World::owned(&Limits::new(8, 4))?, 16)?)
}

fn predicted_tick(play: &mut Play<'_, Mod>) -> Result<Duration> {
    timed(|| {
        let mut failures = 0;
        black_box(play.mark());
        play.advance(|_| failures += 1);
        black_box(play.state_hash());
        ensure!(failures == 0, "the mod failed");
        Ok(())
    })
}

pub fn measure() -> Result<()> {
    let (memory, mut copy) = (vec![1; MEMORY_BYTES], vec![0; MEMORY_BYTES]);
    for changed in [1024, 65536] {
        let (mut bare, mut modded) = (play(None)?, play(Some(changed))?);
        let mut times = [(); 3].map(|()| Vec::new());
        for _ in 0..ROUNDS {
            times[0].push(predicted_tick(&mut bare)?);
            times[1].push(predicted_tick(&mut modded)?);
            times[2].push(timed(|| {
                copy.copy_from_slice(black_box(&memory));
                black_box(
                    Leaf {
                        section: Section::GAME,
                        key: 0,
                        bytes: &copy,
                    }
                    .hash(),
                );
                Ok(())
            })?);
        }
        let [bare, modded, whole] = times.map(|mut times| *times.select_nth_unstable(ROUNDS / 2).1);
        let added = modded.saturating_sub(bare);
        let share = added.div_duration_f64(whole);
        println!(
            "1 MiB, of which {changed} bytes change: {added:.1?} a tick, {share:.2} of copying and hashing it ({whole:.1?})"
        );
    }
    Ok(())
}
