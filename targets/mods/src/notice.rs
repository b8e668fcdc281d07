//! What a mod tells its presenter.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use serde::{Deserialize, Serialize};

/// An event of a rollback room with a mod.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event<E = ()> {
    /// One of the game's own.
    Game(E),
    /// One of the mod's.
    Mod(Notice),
}

/// News of a mod. Its text comes from a stranger's file: show it as text, never as markup.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Notice {
    /// The mod with this [`digest`](crate::Module::digest) has taken another's place, or with 0 none has.
    Replaced(u64),
    /// It called `rubble_print`.
    Printed(String),
    /// It called `rubble_game_emit`.
    Emitted(Vec<u8>),
    /// A call of it has ended early. Its memory and globals are as they were before that call.
    Failed(Failure),
}

/// A call that ended early.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Failure {
    /// The callback, such as `tick`.
    pub function: String,
    /// What happened.
    pub why: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "`{}` failed: {}", self.function, self.why)
    }
}

/// A sentence for a person. The mod's own text is in it unchanged.
impl fmt::Display for Notice {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Replaced(0) => out.write_str("it was removed"),
            Self::Replaced(digest) => write!(out, "{digest:016x} was loaded"),
            Self::Printed(text) => out.write_str(text),
            Self::Emitted(bytes) => write!(out, "it emitted {bytes:?}"),
            Self::Failed(failure) => failure.fmt(out),
        }
    }
}

impl Notice {
    pub(crate) fn failure(function: &str, why: impl fmt::Display) -> Self {
        let (function, why) = (function.into(), shortened(&alloc::format!("{why}")).into());
        Self::Failed(Failure { function, why })
    }
}

/// As much of `text` as one message holds.
pub fn shortened(text: &str) -> &str {
    &text[..text.floor_char_boundary(crate::limits::MESSAGE_BYTES)]
}
