//! How arguments and results cross the border: as 64-bit little-endian words, one after another.
//!
//! A number is an `f64`. Bytes and lists begin with their length. Words that a mod leaves out are
//! read as zeros, so a later version can add arguments.

use alloc::vec::Vec;

use rubblestep::net::{PeerId, PlayerId};
use rubblestep::{
    BodyId, BodyKind, Error, Filter, Fx, Hardness, JointId, JointKind, MaterialId, Pose, Quat,
    Vec3, Volume,
};

pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn get<T: Get<'a>>(&mut self) -> Result<T, Error> {
        T::get(self)
    }

    fn word(&mut self) -> u64 {
        let (word, rest) = self.0.split_first_chunk().unwrap_or((&[0; 8], &[]));
        self.0 = rest;
        u64::from_le_bytes(*word)
    }

    /// The item that a constant stands for.
    fn choice<T: Copy>(&mut self, all: &[T], what: &'static str) -> Result<T, Error> {
        let found = usize::try_from(self.word()).ok().and_then(|at| all.get(at));
        found.copied().ok_or(Error::Invalid(what))
    }
}

pub trait Get<'a>: Sized {
    fn get(from: &mut Reader<'a>) -> Result<Self, Error>;
}

pub trait Put {
    fn put(&self, to: &mut Vec<u8>);
}

pub fn word_of(body: BodyId) -> u64 {
    u64::from(body.birth) << 32 | u64::from(body.number)
}

impl Get<'_> for u64 {
    fn get(from: &mut Reader<'_>) -> Result<Self, Error> {
        Ok(from.word())
    }
}

impl Put for u64 {
    fn put(&self, to: &mut Vec<u8>) {
        to.extend(self.to_le_bytes());
    }
}

/// Implements both traits for a type that travels as another.
macro_rules! carried_as {
    ($($own:ty: $carrier:ty, |$value:ident| $out:expr, |$word:pat_param| $back:expr;)*) => {$(
        impl Put for $own {
            fn put(&self, to: &mut Vec<u8>) {
                let $value = *self;
                <$carrier>::put(&$out, to);
            }
        }

        impl Get<'_> for $own {
            fn get(from: &mut Reader<'_>) -> Result<Self, Error> {
                let $word: $carrier = from.get()?;
                Ok($back)
            }
        }
    )*};
}

const OUT_OF_RANGE: Error = Error::Invalid("whole number: it is out of range");

carried_as! {
    u8: u64, |it| it.into(), |word| word.try_into().map_err(|_| OUT_OF_RANGE)?;
    u16: u64, |it| it.into(), |word| word.try_into().map_err(|_| OUT_OF_RANGE)?;
    u32: u64, |it| it.into(), |word| word.try_into().map_err(|_| OUT_OF_RANGE)?;
    bool: u64, |it| it.into(), |word| word != 0;
    Fx: u64, |it| it.to_f64().to_bits(), |word| Fx::from_f64(f64::from_bits(word));
    Vec3: [Fx; 3], |it| it.to_array(), |parts| Vec3::from_array(parts);
    Quat: [Fx; 4], |it| it.to_array(), |parts| Quat::from_array(parts).normalize().unwrap_or(Quat::IDENTITY);
    Pose: (Vec3, Quat), |it| (it.position, it.rotation), |(position, rotation)| Pose { position, rotation };
    BodyId: u64, |it| word_of(it), |word| BodyId { number: word as u32, birth: (word >> 32) as u32 };
    JointId: BodyId, |it| BodyId { number: it.number, birth: it.birth }, |BodyId { number, birth }| JointId { number, birth };
    Option<BodyId>: BodyId, |it| it.unwrap_or_default(), |body| Some(body).filter(|it| it.number != 0);
    PeerId: u32, |it| it.0, |number| PeerId(number);
    PlayerId: u8, |it| it.0, |seat| PlayerId(seat);
    MaterialId: u16, |it| it.number(), |number| MaterialId::from_number(number);
    Filter: (u32, u32), |it| (it.layers, it.mask), |(layers, mask)| Filter { layers, mask };
}

/// Implements both traits for a type that has a default, by a list of its fields.
macro_rules! record {
    ($($own:ty { $($field:ident),* })*) => {$(
        impl $crate::words::Put for $own {
            fn put(&self, to: &mut alloc::vec::Vec<u8>) {
                $($crate::words::Put::put(&self.$field, to);)*
            }
        }

        impl $crate::words::Get<'_> for $own {
            fn get(from: &mut $crate::words::Reader<'_>) -> Result<Self, rubblestep::Error> {
                let mut own = Self::default();
                $(own.$field = from.get()?;)*
                Ok(own)
            }
        }
    )*};
}
pub(crate) use record;

macro_rules! tuples {
    ($(($($item:ident $at:tt),*))*) => {$(
        impl<$($item: Put),*> Put for ($($item,)*) {
            fn put(&self, to: &mut Vec<u8>) {
                $(self.$at.put(to);)*
            }
        }

        impl<'a, $($item: Get<'a>),*> Get<'a> for ($($item,)*) {
            fn get(from: &mut Reader<'a>) -> Result<Self, Error> {
                Ok(($(from.get::<$item>()?,)*))
            }
        }
    )*};
}

tuples! {
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
}

impl<T: Put, const N: usize> Put for [T; N] {
    fn put(&self, to: &mut Vec<u8>) {
        self.iter().for_each(|item| item.put(to));
    }
}

impl<'a, T: Get<'a> + Copy + Default, const N: usize> Get<'a> for [T; N] {
    fn get(from: &mut Reader<'a>) -> Result<Self, Error> {
        let mut items = [T::default(); N];
        for item in &mut items {
            *item = from.get()?;
        }
        Ok(items)
    }
}

impl<T: Put> Put for Vec<T> {
    fn put(&self, to: &mut Vec<u8>) {
        (self.len() as u64).put(to);
        self.iter().for_each(|item| item.put(to));
    }
}

impl<'a, T: Get<'a>> Get<'a> for Vec<T> {
    fn get(from: &mut Reader<'a>) -> Result<Self, Error> {
        let len = from.word();
        Error::unless(len <= from.0.len() as u64 / 8, "length")?;
        (0..len).map(|_| from.get()).collect()
    }
}

/// Bytes are packed, and padded to a whole word.
impl Put for &[u8] {
    fn put(&self, to: &mut Vec<u8>) {
        (self.len() as u64).put(to);
        to.extend(*self);
        to.resize(to.len().next_multiple_of(8), 0);
    }
}

impl<'a> Get<'a> for &'a [u8] {
    fn get(from: &mut Reader<'a>) -> Result<Self, Error> {
        let len = usize::try_from(from.word()).ok();
        let bytes = len
            .and_then(|len| from.0.get(..len))
            .ok_or(Error::Invalid("length"))?;
        from.0 = from
            .0
            .get(bytes.len().next_multiple_of(8)..)
            .unwrap_or_default();
        Ok(bytes)
    }
}

impl Get<'_> for BodyKind {
    fn get(from: &mut Reader<'_>) -> Result<Self, Error> {
        from.choice(
            &[Self::Static, Self::Kinematic, Self::Dynamic, Self::Prefab],
            "kind",
        )
    }
}

impl Get<'_> for JointKind {
    fn get(from: &mut Reader<'_>) -> Result<Self, Error> {
        from.choice(
            &[
                Self::Weld,
                Self::Ball,
                Self::Hinge,
                Self::Slider,
                Self::Distance,
            ],
            "kind",
        )
    }
}

impl Get<'_> for Hardness {
    fn get(from: &mut Reader<'_>) -> Result<Self, Error> {
        from.choice(&Self::ALL, "hardness")
    }
}

impl Get<'_> for Volume {
    fn get(from: &mut Reader<'_>) -> Result<Self, Error> {
        match from.word() {
            0 => from
                .get()
                .map(|(centre, radius)| Self::Sphere { centre, radius }),
            1 => from.get().map(|(pose, half)| Self::Box { pose, half }),
            2 => from
                .get()
                .map(|(from, to, radius)| Self::Capsule { from, to, radius }),
            _ => Err(Error::Invalid("form")),
        }
    }
}
