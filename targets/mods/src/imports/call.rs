//! One call of a mod, as its imports see it.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use rubblestep::{Error, Volume, World};

use super::Import;
use crate::callback::Callback;
use crate::limits;
use crate::part::Allowance;
use crate::side::Side;
use crate::words::{Put, Reader};

/// What ends a call early.
#[derive(Debug)]
pub enum Trap {
    OutOfFuel,
    TooDeep,
    Unreachable,
    BadPointer(&'static str),
    Other(String),
}

impl fmt::Display for Trap {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OutOfFuel => out.write_str("it ran out of fuel"),
            Self::TooDeep => out.write_str("its calls went too deep"),
            Self::Unreachable => out.write_str("it reached `unreachable`"),
            Self::BadPointer(import) => {
                write!(out, "it gave `{import}` a pointer outside its memory")
            }
            Self::Other(why) => out.write_str(why),
        }
    }
}

/// Why an import did not do what was asked. The mod is told a status, but after a trap.
#[derive(Debug)]
pub enum Refusal {
    World(Error),
    NotHere,
    Busy,
    TooLong,
    NoSuchKey,
    Trap(Trap),
}

pub type Outcome<T = ()> = Result<T, Refusal>;

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::World(error)
    }
}

impl From<Trap> for Refusal {
    fn from(trap: Trap) -> Self {
        Self::Trap(trap)
    }
}

impl Refusal {
    /// The number that `RubbleStatus` has for it, and a sentence. All full limits count as the first.
    fn explain(self) -> Result<(i32, String), Trap> {
        Ok(match self {
            Self::World(error) => match error {
                Error::StaleId => (5, format!("{error}")),
                Error::Invalid(_) => (6, format!("{error}")),
                Error::Full(_) => (32, format!("{error}")),
                _ => (11, format!("{error}")),
            },
            Self::NotHere => (16, "that cannot be done in this callback or mode".into()),
            Self::Busy => (18, "too much has been sent in this tick".into()),
            Self::TooLong => (19, "the bytes are longer than their limit".into()),
            Self::NoSuchKey => (23, "the shared table has no such key".into()),
            Self::Trap(trap) => return Err(trap),
        })
    }
}

pub struct Call<'c, 'w> {
    pub side: &'c mut dyn Side<'w>,
    pub callback: Callback,
    /// The action, call, identity or carried state that the callback is about.
    pub message: &'c [u8],
    pub allowance: &'c mut Allowance,
    pub carried: Vec<u8>,
    results: Vec<u8>,
    /// Those of the import before.
    earlier: Vec<u8>,
    /// Why the last import was refused. Sentences may change, so none enters the mod's memory.
    refused: Option<String>,
}

impl<'c, 'w> Call<'c, 'w> {
    pub fn new(
        side: &'c mut dyn Side<'w>,
        callback: Callback,
        message: &'c [u8],
        allowance: &'c mut Allowance,
    ) -> Self {
        let (carried, results, earlier, refused) = Default::default();
        Self {
            side,
            callback,
            message,
            allowance,
            carried,
            results,
            earlier,
            refused,
        }
    }

    /// Gives the import's results, or its status.
    pub fn serve(&mut self, import: &Import, arguments: &[u8]) -> Result<Result<&[u8], i32>, Trap> {
        self.charge(import.fuel + arguments.len() as u64 / 4)?;
        core::mem::swap(&mut self.results, &mut self.earlier);
        self.results.clear();
        let outcome = match import.access <= self.side.access() {
            true => (import.serve)(self, &mut Reader(arguments)),
            false => Err(Refusal::NotHere),
        };
        self.charge(self.results.len() as u64 / 2)?;
        let refusal = outcome.err().map(Refusal::explain).transpose()?;
        self.refused = (refusal.as_ref()).map(|(_, why)| format!("`{}`: {why}", import.name));
        Ok(refusal.map_or(Ok(&self.results), |(status, _)| Err(status)))
    }

    pub fn world(&mut self) -> &mut World<'w> {
        self.side.world()
    }

    pub fn give(&mut self, results: impl Put) -> Outcome {
        results.put(&mut self.results);
        Ok(())
    }

    pub fn give_earlier(&mut self) -> Outcome {
        self.results.clone_from(&self.earlier);
        Ok(())
    }

    pub fn charge(&mut self, fuel: u64) -> Result<(), Trap> {
        self.allowance.fuel =
            (self.allowance.fuel.checked_sub(fuel)).ok_or_else(|| self.run_dry())?;
        Ok(())
    }

    pub fn run_dry(&mut self) -> Trap {
        self.allowance.fuel = 0;
        Trap::OutOfFuel
    }

    /// Charges `each` for every brick that work within `volume` could meet, before it is done.
    pub fn charge_for_bricks(&mut self, volume: &Volume, each: u64) -> Outcome {
        let area = volume.checked_bounds()?;
        let sides = [0, 1, 2].map(|axis| area.max[axis].abs_diff(area.min[axis]));
        let brick = (8 * rubblestep::WorldBox::VOXEL).cast_unsigned();
        let bricks = (sides.map(|side| u64::from(side / brick + 2)).into_iter())
            .fold(1, u64::saturating_mul);
        let totals = self.world().totals();
        Ok(self.charge(bricks.min(totals.bricks.into()) * each + u64::from(totals.bodies))?)
    }

    /// Counts a message toward what may be sent in a tick.
    pub fn charge_for_sending(&mut self, message: &[u8]) -> Outcome {
        /// About what a room adds to each.
        const OVERHEAD: u64 = 16;
        if message.len() > limits::MESSAGE_BYTES {
            return Err(Refusal::TooLong);
        }
        let left = self
            .allowance
            .bytes
            .checked_sub(message.len() as u64 + OVERHEAD);
        self.allowance.bytes = left.ok_or(Refusal::Busy)?;
        Ok(())
    }

    /// The mod gives up, in its own words.
    pub fn abort(&mut self, text: String) -> Trap {
        Trap::Other(match self.refused.take() {
            Some(refused) => format!("{text}, after {refused}"),
            None => text,
        })
    }
}
