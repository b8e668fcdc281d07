//! Keys, tags and nonces, all from SipHash-2-4.

use core::fmt;
use core::hash::Hasher;

use siphasher::sip::SipHasher24;

pub const TAG_BYTES: usize = 8;

/// A room's shared secret. Whoever has it can join.
#[derive(Clone, Copy)]
pub struct Key([u8; 16]);

impl Key {
    /// From 128 random bits.
    pub const fn new(bytes: [u8; 16]) -> Self {
        Self(bytes)
    }

    /// From a password. Guesses can be tried quickly against one overheard packet, so a short one
    /// keeps out only accidents.
    pub fn from_text(text: &str) -> Self {
        Self(*b"rubblestep rooms").derive(text.as_bytes())
    }

    pub(super) fn tag(&self, context: u64, bytes: &[u8]) -> u64 {
        let mut hasher = SipHasher24::new_with_key(&self.0);
        hasher.write(&context.to_le_bytes());
        hasher.write(bytes);
        hasher.finish()
    }

    /// Makes a key from this one and `bytes`. Its two contexts are beyond any packet number, so no
    /// overheard tag gives away half of a derived key.
    pub(super) fn derive(&self, bytes: &[u8]) -> Self {
        let [low, high] =
            [u64::MAX, u64::MAX - 1].map(|context| u128::from(self.tag(context, bytes)));
        Self((high << 64 | low).to_le_bytes())
    }

    /// Puts a tag after the first `len` bytes, and gives the new length.
    pub(super) fn seal(&self, context: u64, datagram: &mut [u8], len: usize) -> usize {
        let tag = self.tag(context, &datagram[..len]);
        datagram[len..len + TAG_BYTES].copy_from_slice(&tag.to_le_bytes());
        len + TAG_BYTES
    }

    /// The bytes before the tag, if the tag is valid.
    pub(in crate::net) fn open<'d>(&self, context: u64, datagram: &'d [u8]) -> Option<&'d [u8]> {
        let (body, tag) = datagram.split_last_chunk()?;
        (self.tag(context, body) == u64::from_le_bytes(*tag)).then_some(body)
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("Key(..)")
    }
}

/// Numbers that nobody without the entropy can foresee.
pub struct Nonces {
    pub(super) secret: Key,
    count: u64,
}

impl Nonces {
    pub fn new(key: &Key, entropy: u64) -> Self {
        Self {
            secret: key.derive(&entropy.to_le_bytes()),
            count: 0,
        }
    }

    pub fn draw(&mut self) -> u64 {
        self.count += 1;
        self.secret.tag(self.count, &[])
    }
}
