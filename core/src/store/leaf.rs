//! The canonical encoding of leaves: fixed-width little-endian fields.
//!
//! Leaves are hashed on every change, and a value must have exactly one encoding. Postcard's
//! varints serve neither aim.

use crate::{Error, Fx, Pose, Quat, Vec3};

/// The longest encoding of a leaf that lives in a pool.
pub const LEAF_BYTES: usize = 584;

/// Builds one leaf's bytes.
pub struct LeafWriter {
    bytes: [u8; LEAF_BYTES],
    len: usize,
}

/// Reads one leaf's bytes. Running out of them is [`Error::Malformed`].
pub struct LeafReader<'a>(&'a [u8]);

macro_rules! integer_fields {
    ($($integer:ident),*) => {
        impl LeafWriter {
            $(
                /// Appends a field.
                #[inline]
                pub fn $integer(&mut self, value: $integer) -> &mut Self {
                    self.put(value.to_le_bytes())
                }
            )*
        }

        impl LeafReader<'_> {
            $(
                /// Reads a field.
                pub fn $integer(&mut self) -> Result<$integer, Error> {
                    self.take().map($integer::from_le_bytes)
                }
            )*
        }
    };
}

integer_fields!(u8, u16, u32, u64, i16, i32, i64);

impl Default for LeafWriter {
    fn default() -> Self {
        Self {
            bytes: [0; LEAF_BYTES],
            len: 0,
        }
    }
}

impl LeafWriter {
    #[inline]
    fn put<const N: usize>(&mut self, field: [u8; N]) -> &mut Self {
        self.bytes[self.len..self.len + N].copy_from_slice(&field);
        self.len += N;
        self
    }

    /// Appends those of `words` whose bit is set in `wanted`. All are written and the others
    /// written over, since a branch for each would be guessed wrong half the time.
    #[inline]
    pub fn words_where(&mut self, words: &[u64; 8], wanted: u8) {
        let (room, mut len) = (&mut self.bytes[self.len..][..64], 0);
        for (n, word) in words.iter().enumerate() {
            room[len & 56..][..8].copy_from_slice(&word.to_le_bytes());
            len += 8 * usize::from(wanted >> n & 1);
        }
        self.len += len;
    }

    /// Starts the next leaf.
    #[inline]
    pub fn clear(&mut self) -> &mut Self {
        self.len = 0;
        self
    }

    /// What has been written.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..self.len]
    }

    /// Appends a number.
    #[inline]
    pub fn fx(&mut self, value: Fx) -> &mut Self {
        self.i64(value.to_bits())
    }

    /// Appends a vector.
    #[inline]
    pub fn vec3(&mut self, Vec3 { x, y, z }: Vec3) -> &mut Self {
        self.fx(x).fx(y).fx(z)
    }

    /// Appends a rotation.
    #[inline]
    pub fn quat(&mut self, Quat { x, y, z, w }: Quat) -> &mut Self {
        self.fx(x).fx(y).fx(z).fx(w)
    }

    /// Appends a pose.
    #[inline]
    pub fn pose(&mut self, Pose { position, rotation }: Pose) -> &mut Self {
        self.vec3(position).quat(rotation)
    }
}

impl<'a> LeafReader<'a> {
    /// Reads `bytes` with `read`, which must use them all.
    pub fn whole<T>(
        bytes: &'a [u8],
        read: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut reader = Self(bytes);
        let value = read(&mut reader)?;
        if reader.0.is_empty() {
            Ok(value)
        } else {
            Err(Error::Malformed)
        }
    }

    fn take<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        let (field, rest) = self.0.split_first_chunk().ok_or(Error::Malformed)?;
        self.0 = rest;
        Ok(*field)
    }

    /// Reads a number.
    pub fn fx(&mut self) -> Result<Fx, Error> {
        self.i64().map(Fx::from_bits)
    }

    /// Reads a vector.
    pub fn vec3(&mut self) -> Result<Vec3, Error> {
        Ok(Vec3 {
            x: self.fx()?,
            y: self.fx()?,
            z: self.fx()?,
        })
    }

    /// Reads a rotation.
    pub fn quat(&mut self) -> Result<Quat, Error> {
        Ok(Quat {
            x: self.fx()?,
            y: self.fx()?,
            z: self.fx()?,
            w: self.fx()?,
        })
    }

    /// Reads a pose.
    pub fn pose(&mut self) -> Result<Pose, Error> {
        Ok(Pose {
            position: self.vec3()?,
            rotation: self.quat()?,
        })
    }
}
