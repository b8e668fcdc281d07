//! All that a mod can call.
//!
//! Every import takes the place and length of its arguments and of a buffer for its results, all in
//! [words](crate::words). It gives the length of the whole results, of which as much as fits is
//! written, or else a status of the C interface, negated. So only `machine` ever sees a pointer.

mod bodies;
mod call;
mod gameplay;
mod joints;
mod queries;
mod room;

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use wasmi::{FuncType, ValType};

pub use call::{Call, Outcome, Refusal, Trap};

use crate::limits;
use crate::side::Access;
use crate::words::Reader;

/// Imports may be added under this name, but none ever changes.
pub const MODULE: &str = "rubblestep_1";

pub struct Import {
    pub name: &'static str,
    access: Access,
    /// What it costs before any work that grows with its arguments.
    fuel: u64,
    serve: Serve,
}

type Serve = fn(&mut Call<'_, '_>, &mut Reader<'_>) -> Outcome;

const fn import(name: &'static str, access: Access, fuel: u64, serve: Serve) -> Import {
    Import {
        name,
        access,
        fuel,
        serve,
    }
}

pub fn all() -> impl Iterator<Item = &'static Import> {
    [
        room::IMPORTS,
        queries::IMPORTS,
        bodies::IMPORTS,
        joints::IMPORTS,
        gameplay::IMPORTS,
    ]
    .into_iter()
    .flatten()
}

#[derive(Clone, Copy)]
pub enum Known {
    Ours(&'static Import),
    /// `env.abort`, which AssemblyScript's compiler adds to nearly every file.
    Abort,
}

impl Known {
    pub fn signature(self) -> FuncType {
        FuncType::new(
            [ValType::I32; 4],
            matches!(self, Self::Ours(_)).then_some(ValType::I32),
        )
    }
}

pub fn find(module: &str, name: &str) -> Option<Known> {
    match (module, name) {
        ("env", "abort") => Some(Known::Abort),
        (MODULE, _) => all().find(|it| it.name == name).map(Known::Ours),
        _ => None,
    }
}

/// Compilers add these imports unasked, so their names mean little to a modder.
pub fn advice(module: &str, name: &str) -> &'static str {
    match (module, name.split('.').next()) {
        ("env", Some("seed")) => "; in place of `Math.random`, use `random`",
        ("env", Some("console" | "trace")) => "; to show text, use `print`",
        ("env", Some("Date" | "performance")) => "; for the time, use the room's tick",
        _ if module.starts_with("wasi") => {
            "; build it without WASI, as for the target wasm32-unknown-unknown"
        }
        _ => "",
    }
}

/// What `env.abort` says. The line is often one of a library's, and so needs its file.
pub fn abort_of_assemblyscript(memory: &[u8], [text, file, line, _]: [u32; 4]) -> String {
    let [text, file] = [text, file].map(|at| text_of_assemblyscript(memory, at));
    let text = if text.is_empty() { "it aborted" } else { &text };
    match line {
        0 => text.into(),
        _ => format!("{text} ({file}:{line})"),
    }
}

/// Such a string is UTF-16, and the four bytes before it hold its size.
fn text_of_assemblyscript(memory: &[u8], at: u32) -> String {
    let read = || {
        let (before, rest) = memory.split_at_checked(at as usize)?;
        let size = u32::from_le_bytes(*before.last_chunk()?) as usize;
        let (units, _) = rest.get(..size.min(2 * limits::MESSAGE_BYTES))?.as_chunks();
        let units: Vec<u16> = units.iter().copied().map(u16::from_le_bytes).collect();
        Some(String::from_utf16_lossy(&units))
    };
    read().unwrap_or_default()
}
