//! Error codes.

use core::ffi::c_char;

use rubblestep::file::FileError;
use rubblestep::net::RoomError;
use rubblestep::{Error, Resource};

/// What a call came to. After any error but `RUBBLE_STATUS_IRREVERSIBLE`, the world is as it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
#[non_exhaustive]
#[allow(missing_docs, reason = "`rubble_status_text` describes each")]
pub enum RubbleStatus {
    Ok = 0,
    NullPointer = 1,
    Misaligned = 2,
    NotAKernel = 3,
    BufferTooSmall = 4,
    StaleId = 5,
    Invalid = 6,
    Malformed = 7,
    MarkLost = 8,
    Irreversible = 9,
    Stopped = 10,
    Other = 11,
    NoPhysics = 12,
    ForeignFile = 13,
    StructSize = 14,
    NotARoom = 15,
    NotHere = 16,
    NotConnected = 17,
    Busy = 18,
    TooLong = 19,
    NoSuchPlayer = 20,
    NotOwner = 21,
    NotIdle = 22,
    NoSuchKey = 23,
    FullBodies = 32,
    FullShapes = 33,
    FullBricks = 34,
    FullMixedBricks = 35,
    FullHitBricks = 36,
    FullJoints = 37,
    FullAnchors = 38,
    FullStreamBytes = 39,
    FullPairs = 40,
    FullContacts = 41,
    FullStateBytes = 42,
    FullSharedEntries = 43,
    FullCallBytes = 44,
    FullStressBricks = 45,
    FullStrengths = 46,
}

/// A sentence about `status`, which lasts for ever.
#[unsafe(no_mangle)]
pub extern "C" fn rubble_status_text(status: i32) -> *const c_char {
    use RubbleStatus::*;
    let texts = [
        (Ok, c"no error"),
        (NullPointer, c"a pointer is null"),
        (Misaligned, c"a pointer is not aligned for its type"),
        (
            NotAKernel,
            c"the kernel was not made by rubble_kernel_init, or has been moved",
        ),
        (BufferTooSmall, c"the buffer is too small"),
        (StaleId, c"an id names nothing in this world"),
        (Invalid, c"a value is out of range"),
        (
            Malformed,
            c"the bytes are cut short or not a valid encoding",
        ),
        (MarkLost, c"the journal no longer reaches back to the mark"),
        (
            Irreversible,
            c"a failed change was too large for the journal to take back",
        ),
        (Stopped, c"the visitor asked to stop"),
        (
            Other,
            c"the kernel refused for a reason that has no code yet",
        ),
        (NoPhysics, c"the kernel was not made by rubble_world_init"),
        (
            ForeignFile,
            c"the file is not a snapshot, or is of a newer format",
        ),
        (StructSize, c"a struct's `struct_size` is not its size"),
        (
            NotARoom,
            c"the room was not made by rubble_room_init, or has been moved",
        ),
        (NotHere, c"that cannot be done in this callback or mode"),
        (NotConnected, c"not connected"),
        (Busy, c"too much is on its way already"),
        (TooLong, c"the bytes are longer than their limit"),
        (NoSuchPlayer, c"this peer has no such player"),
        (NotOwner, c"only an owner may do that"),
        (NotIdle, c"this peer has hosted or joined already"),
        (NoSuchKey, c"the shared table has no such key"),
        (FullStateBytes, c"the limit `state_bytes` is reached"),
        (FullSharedEntries, c"the limit `shared_entries` is reached"),
        (FullCallBytes, c"the limit `call_bytes` is reached"),
        (FullStressBricks, c"the limit `stress_bricks` is reached"),
        (FullStrengths, c"the limit `strengths` is reached"),
        (FullPairs, c"the limit `pairs` is reached"),
        (FullContacts, c"the limit `contacts` is reached"),
        (FullBodies, c"the limit `bodies` is reached"),
        (FullShapes, c"the limit `shapes` is reached"),
        (FullBricks, c"the limit `bricks` is reached"),
        (FullMixedBricks, c"the limit `mixed_bricks` is reached"),
        (FullHitBricks, c"the limit `hit_bricks` is reached"),
        (FullJoints, c"the limit `joints` is reached"),
        (FullAnchors, c"the limit `anchors` is reached"),
        (FullStreamBytes, c"the limit `stream_bytes` is reached"),
    ];
    let known = texts.into_iter().find(|&(known, _)| known as i32 == status);
    known.map_or(c"not a status", |(_, text)| text).as_ptr()
}

/// A status on its way out, with the name of the value at fault if it is `Invalid`.
pub(crate) struct Refusal(pub(crate) RubbleStatus, pub(crate) &'static str);

pub(crate) type Outcome<T = ()> = Result<T, Refusal>;

impl From<RubbleStatus> for Refusal {
    fn from(status: RubbleStatus) -> Self {
        Self(status, "")
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::from(match error {
            Error::Invalid(what) => return Self(RubbleStatus::Invalid, what),
            Error::StaleId => RubbleStatus::StaleId,
            Error::Malformed => RubbleStatus::Malformed,
            Error::BufferTooSmall => RubbleStatus::BufferTooSmall,
            Error::MarkLost => RubbleStatus::MarkLost,
            Error::Irreversible => RubbleStatus::Irreversible,
            Error::Full(Resource::Bodies) => RubbleStatus::FullBodies,
            Error::Full(Resource::Shapes) => RubbleStatus::FullShapes,
            Error::Full(Resource::Bricks) => RubbleStatus::FullBricks,
            Error::Full(Resource::MixedBricks) => RubbleStatus::FullMixedBricks,
            Error::Full(Resource::HitBricks) => RubbleStatus::FullHitBricks,
            Error::Full(Resource::Joints) => RubbleStatus::FullJoints,
            Error::Full(Resource::Anchors) => RubbleStatus::FullAnchors,
            Error::Full(Resource::StreamBytes) => RubbleStatus::FullStreamBytes,
            Error::Full(Resource::Pairs) => RubbleStatus::FullPairs,
            Error::Full(Resource::Contacts) => RubbleStatus::FullContacts,
            Error::Full(Resource::StateBytes) => RubbleStatus::FullStateBytes,
            Error::Full(Resource::SharedEntries) => RubbleStatus::FullSharedEntries,
            Error::Full(Resource::CallBytes) => RubbleStatus::FullCallBytes,
            Error::Full(Resource::StressBricks) => RubbleStatus::FullStressBricks,
            Error::Full(Resource::Strengths) => RubbleStatus::FullStrengths,
            _ => RubbleStatus::Other,
        })
    }
}

impl From<RoomError> for Refusal {
    fn from(error: RoomError) -> Self {
        Self::from(match error {
            RoomError::NotConnected => RubbleStatus::NotConnected,
            RoomError::Busy => RubbleStatus::Busy,
            RoomError::TooLong => RubbleStatus::TooLong,
            RoomError::NoSuchPlayer => RubbleStatus::NoSuchPlayer,
            RoomError::NotOwner => RubbleStatus::NotOwner,
            RoomError::NotIdle => RubbleStatus::NotIdle,
            _ => RubbleStatus::Other,
        })
    }
}

impl From<FileError> for Refusal {
    fn from(error: FileError) -> Self {
        Self::from(match error {
            FileError::Leaf { emptied: true, .. } => RubbleStatus::Irreversible,
            FileError::World(cause) | FileError::Leaf { cause, .. } => return cause.into(),
            FileError::Foreign | FileError::WrongKind(_) | FileError::Format(_) => {
                RubbleStatus::ForeignFile
            }
            FileError::CutShort | FileError::Damaged(_) => RubbleStatus::Malformed,
            FileError::Io => RubbleStatus::Stopped,
            _ => RubbleStatus::Other,
        })
    }
}

pub(crate) fn status_of(work: impl FnOnce() -> Outcome) -> RubbleStatus {
    work().map_or_else(|refusal| refusal.0, |()| RubbleStatus::Ok)
}

/// The item that a C constant stands for. C may pass any number, so none is taken as an enum.
pub(crate) fn choose<T: Copy>(all: &[T], constant: u32, what: &'static str) -> Outcome<T> {
    Ok(*all.get(constant as usize).ok_or(Error::Invalid(what))?)
}
