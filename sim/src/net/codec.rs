//! A game's own values as postcard bytes. Postcard does not describe its data, so some serde
//! attributes cannot work with it, and the errors here name them.

use rubblestep_core::Error;
use serde::{Deserialize, Serialize};

const UNWRITABLE: Error = Error::Invalid(
    "type: postcard cannot write `#[serde(flatten)]`, or what a `Serialize` refuses",
);
const UNREADABLE: Error =
    Error::Invalid("type: postcard cannot read `#[serde(tag)]`, `untagged` or `deserialize_any`");

/// Gives `too_long` if the encoding does not fit.
pub fn encode<'b>(
    value: &(impl Serialize + ?Sized),
    out: &'b mut [u8],
    too_long: Error,
) -> Result<&'b [u8], Error> {
    match postcard::to_slice(value, out) {
        Ok(bytes) => Ok(bytes),
        Err(postcard::Error::SerializeBufferFull) => Err(too_long),
        Err(_) => Err(UNWRITABLE),
    }
}

/// The value in `bytes`, which must use all of them.
pub fn decode<'b, T: Deserialize<'b>>(bytes: &'b [u8]) -> Result<T, Error> {
    match postcard::take_from_bytes(bytes) {
        Ok((value, [])) => Ok(value),
        Err(postcard::Error::WontImplement) => Err(UNREADABLE),
        _ => Err(Error::Malformed),
    }
}

/// Fails if postcard cannot read a `T` at all. `bytes` have just been written from one.
pub fn check<'b, T: Deserialize<'b>>(bytes: &'b [u8]) -> Result<&'b [u8], Error> {
    match postcard::from_bytes::<T>(bytes) {
        Err(postcard::Error::WontImplement) => Err(UNREADABLE),
        _ => Ok(bytes),
    }
}
