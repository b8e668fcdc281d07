//! What can go wrong.

use core::fmt;

/// Why a call was refused. With any of these but [`Irreversible`](Self::Irreversible), the world
/// is as it was before the call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Error {
    /// A limit was reached.
    Full(Resource),
    /// An id names nothing, or something that has since been replaced.
    StaleId,
    /// The named value is out of range.
    Invalid(&'static str),
    /// Bytes are cut short, or are not an encoding of anything.
    Malformed,
    /// The lent buffer is smaller than the limits need.
    BufferTooSmall,
    /// The journal no longer reaches back to the mark.
    MarkLost,
    /// A transaction failed after changing more than the journal holds, and so could not be taken
    /// back. The world is sound, but it has left its replicas behind.
    Irreversible,
    /// A constructor that owns its memory wanted so many bytes, and could not get them.
    OutOfMemory(usize),
}

/// What ran out: a field of [`Limits`](crate::Limits), unless it says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is documented in Limits")]
pub enum Resource {
    Bodies,
    Shapes,
    Bricks,
    MixedBricks,
    HitBricks,
    Joints,
    Anchors,
    StreamBytes,
    Pairs,
    Contacts,
    /// A game's `STATE_BYTES`.
    StateBytes,
    /// A hybrid game's option `shared_entries`.
    SharedEntries,
    /// A hybrid game's option `call_bytes`. There is room again once the waiting calls have gone.
    CallBytes,
    StressBricks,
    Strengths,
}

impl Resource {
    /// The name of the limit.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Bodies => "bodies",
            Self::Shapes => "shapes",
            Self::Bricks => "bricks",
            Self::MixedBricks => "mixed_bricks",
            Self::HitBricks => "hit_bricks",
            Self::Joints => "joints",
            Self::Anchors => "anchors",
            Self::StreamBytes => "stream_bytes",
            Self::Pairs => "pairs",
            Self::Contacts => "contacts",
            Self::StateBytes => "STATE_BYTES",
            Self::SharedEntries => "shared_entries",
            Self::CallBytes => "call_bytes",
            Self::StressBricks => "stress_bricks",
            Self::Strengths => "strengths",
        }
    }

    pub(crate) fn require(self, needed: u32, room: u32) -> Result<(), Error> {
        if needed <= room {
            Ok(())
        } else {
            Err(Error::Full(self))
        }
    }
}

impl Error {
    /// [`Invalid`](Self::Invalid), naming `what`, unless `valid`.
    #[doc(hidden)]
    #[inline]
    pub const fn unless(valid: bool, what: &'static str) -> Result<(), Self> {
        if valid {
            Ok(())
        } else {
            Err(Self::Invalid(what))
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sentence = match self {
            Self::Full(resource) => {
                return write!(formatter, "the limit `{}` is reached", resource.name());
            }
            Self::Invalid(what) => return write!(formatter, "invalid {what}"),
            Self::OutOfMemory(bytes) => {
                let mebibytes = bytes.div_ceil(1 << 20);
                return write!(formatter, "out of memory: {mebibytes} MiB were wanted");
            }
            Self::StaleId => "an id names nothing in this world",
            Self::Malformed => "the bytes are cut short or not a valid encoding",
            Self::BufferTooSmall => "the buffer is smaller than the limits need",
            Self::MarkLost => "the journal no longer reaches back to the mark",
            Self::Irreversible => "a failed transaction was too large for the journal to take back",
        };
        formatter.write_str(sentence)
    }
}

impl core::error::Error for Error {}
