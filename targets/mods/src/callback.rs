//! The functions of a mod that a room calls.

use wasmi::{FuncType, ValType};

use ValType::{I32, I64};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Callback {
    /// The module's start function, in which a compiler sets up its globals.
    Initialize,
    Start,
    Tick,
    Stepped,
    Act,
    Joined,
    Identified,
    Left,
    Save,
    Load,
    TookOver,
    ClientTick,
    ClientCall,
    Drive,
}

/// Each with its name, its parameter, and whether it answers yes or no.
#[rustfmt::skip]
const ALL: [(Callback, &str, Option<ValType>, bool); 14] = [
    (Callback::Initialize, "_initialize", None, false),
    (Callback::Start, "start", None, false),
    (Callback::Tick, "tick", None, false),
    (Callback::Stepped, "stepped", None, false),
    (Callback::Act, "act", Some(I32), true),
    (Callback::Joined, "joined", Some(I32), false),
    (Callback::Identified, "identified", Some(I32), false),
    (Callback::Left, "left", Some(I32), false),
    (Callback::Save, "save", None, false),
    (Callback::Load, "load", None, true),
    (Callback::TookOver, "took_over", None, true),
    (Callback::ClientTick, "client_tick", None, false),
    (Callback::ClientCall, "client_call", None, false),
    (Callback::Drive, "drive", Some(I64), false),
];

impl Callback {
    pub fn all() -> impl Iterator<Item = Self> {
        ALL.into_iter().map(|it| it.0)
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|it| it.name() == name)
    }

    pub fn name(self) -> &'static str {
        ALL[self as usize].1
    }

    pub fn parameter(self) -> Option<ValType> {
        ALL[self as usize].2
    }

    pub fn answers(self) -> bool {
        ALL[self as usize].3
    }

    pub fn signature(self) -> FuncType {
        FuncType::new(self.parameter(), self.answers().then_some(I32))
    }
}
