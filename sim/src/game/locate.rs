//! Names the field that holds a given byte of a value's postcard encoding.

use core::fmt::{self, Write};

use postcard::ser_flavors::Size;
use rubblestep_core::FieldPath;
use serde::Serialize;
use serde::ser::{self, Serializer};

pub fn name_field(value: &(impl Serialize + ?Sized), at: u32, path: &mut FieldPath) {
    // It always ends in `Found`, unless the value has no such byte.
    value
        .serialize(&mut Locator {
            left: at as usize,
            path,
            item: 0,
        })
        .ok();
}

struct Locator<'p> {
    /// Bytes from here to the one that is sought.
    left: usize,
    path: &'p mut FieldPath,
    item: usize,
}

/// Stops the search.
#[derive(Debug)]
struct Found;

impl fmt::Display for Found {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("found")
    }
}

impl core::error::Error for Found {}

impl ser::Error for Found {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self
    }
}

impl Locator<'_> {
    /// Passes over `value`, or if the byte is in it, adds `name` and goes in.
    fn enter(
        &mut self,
        name: fmt::Arguments<'_>,
        value: &(impl Serialize + ?Sized),
    ) -> Result<(), Found> {
        let size = postcard::serialize_with_flavor(value, Size::default()).map_err(|_| Found)?;
        if let Some(left) = self.left.checked_sub(size) {
            self.left = left;
            return Ok(());
        }
        self.path.write_fmt(name).map_err(|_| Found)?;
        self.item = 0;
        value.serialize(self).and(Err(Found))
    }

    fn field(&mut self, name: &str, value: &(impl Serialize + ?Sized)) -> Result<(), Found> {
        let dot = if self.path.as_str().is_empty() {
            ""
        } else {
            "."
        };
        self.enter(format_args!("{dot}{name}"), value)
    }

    fn element(&mut self, value: &(impl Serialize + ?Sized)) -> Result<(), Found> {
        let item = self.item;
        self.item += 1;
        self.enter(format_args!("[{item}]"), value)
    }

    fn key(&mut self, key: &(impl Serialize + ?Sized)) -> Result<(), Found> {
        let item = self.item;
        self.enter(format_args!("[{item}].key"), key)
    }

    /// A length, or the number of a variant.
    fn count(&mut self, name: &str, count: usize) -> Result<&mut Self, Found> {
        self.field(name, &(count as u64)).map(|()| self)
    }
}

macro_rules! whole_values {
    ($($method:ident($($argument:ty),*);)*) => {
        $(fn $method(self $(, _: $argument)*) -> Result<(), Found> {
            Err(Found)
        })*
    };
}

#[allow(
    clippy::disallowed_types,
    reason = "the trait has a method for each float"
)]
impl Serializer for &mut Locator<'_> {
    type Ok = ();
    type Error = Found;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    whole_values! {
        serialize_bool(bool); serialize_char(char); serialize_str(&str); serialize_bytes(&[u8]);
        serialize_i8(i8); serialize_i16(i16); serialize_i32(i32); serialize_i64(i64);
        serialize_u8(u8); serialize_u16(u16); serialize_u32(u32); serialize_u64(u64);
        serialize_f32(f32); serialize_f64(f64); serialize_none(); serialize_unit();
        serialize_unit_struct(&'static str); serialize_unit_variant(&'static str, u32, &'static str);
    }

    fn is_human_readable(&self) -> bool {
        false
    }

    fn collect_str<T: fmt::Display + ?Sized>(self, _: &T) -> Result<(), Found> {
        Err(Found)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), Found> {
        self.enter(format_args!(""), &true)?;
        value.serialize(self)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        value: &T,
    ) -> Result<(), Found> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        index: u32,
        variant: &'static str,
        value: &T,
    ) -> Result<(), Found> {
        self.count("variant", index as usize)?.field(variant, value)
    }

    fn serialize_seq(self, len: Option<usize>) -> Result<Self, Found> {
        self.count("len", len.ok_or(Found)?)
    }

    fn serialize_map(self, len: Option<usize>) -> Result<Self, Found> {
        self.serialize_seq(len)
    }

    fn serialize_tuple(self, _: usize) -> Result<Self, Found> {
        Ok(self)
    }

    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Result<Self, Found> {
        Ok(self)
    }

    fn serialize_struct(self, _: &'static str, _: usize) -> Result<Self, Found> {
        Ok(self)
    }

    fn serialize_tuple_variant(
        self,
        _: &'static str,
        index: u32,
        _: &'static str,
        _: usize,
    ) -> Result<Self, Found> {
        self.count("variant", index as usize)
    }

    fn serialize_struct_variant(
        self,
        _: &'static str,
        index: u32,
        _: &'static str,
        _: usize,
    ) -> Result<Self, Found> {
        self.count("variant", index as usize)
    }
}

macro_rules! compounds {
    ($($kind:ident { $($method:ident($($name:ident)?) => $step:ident;)* })*) => {
        $(impl ser::$kind for &mut Locator<'_> {
            type Ok = ();
            type Error = Found;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? value: &T) -> Result<(), Found> {
                self.$step($($name,)? value)
            })*

            fn end(self) -> Result<(), Found> {
                Ok(())
            }
        })*
    };
}

compounds! {
    SerializeSeq { serialize_element() => element; }
    SerializeTuple { serialize_element() => element; }
    SerializeTupleStruct { serialize_field() => element; }
    SerializeTupleVariant { serialize_field() => element; }
    SerializeMap { serialize_key() => key; serialize_value() => element; }
    SerializeStruct { serialize_field(name) => field; }
    SerializeStructVariant { serialize_field(name) => field; }
}
