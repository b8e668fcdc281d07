//! Calling an import, whose arguments and results are 64-bit words.

/// Why an import refused: a number of the C interface's `RubbleStatus`. When a callback passes one
/// on with `?`, the room's report says which import it was, and why.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Error(pub i32);

impl Error {
    /// An id names nothing.
    pub const STALE_ID: Self = Self(5);
    /// A value is out of range.
    pub const INVALID: Self = Self(6);
    /// That cannot be done in this callback or kind of room.
    pub const NOT_HERE: Self = Self(16);
    /// Too much has been sent in this tick.
    pub const BUSY: Self = Self(18);
    /// The bytes are longer than their limit.
    pub const TOO_LONG: Self = Self(19);
    /// The shared table has no such key.
    pub const NO_SUCH_KEY: Self = Self(23);
    /// One of the world's limits is reached.
    pub const FULL: Self = Self(32);
}

/// What an import or a callback comes to.
pub type Result<T = ()> = std::result::Result<T, Error>;

pub type Reader<'a> = std::slice::Iter<'a, u64>;

pub trait Put {
    fn put(&self, to: &mut Vec<u64>);
}

pub trait Get {
    fn get(from: &mut Reader<'_>) -> Self;
}

pub type Import = unsafe extern "C" fn(*const u64, usize, *mut u64, usize) -> i32;

#[link(wasm_import_module = "rubblestep_1")]
unsafe extern "C" {
    fn rubble_results(
        arguments: *const u64,
        bytes: usize,
        results: *mut u64,
        capacity: usize,
    ) -> i32;
}

pub fn call<T: Get>(import: Import, arguments: &[u64]) -> Result<T> {
    let fetch = |import: Import, results: &mut [u64]| {
        let capacity = size_of_val(results);
        // SAFETY: each pointer goes with its own length.
        let status = unsafe {
            import(
                arguments.as_ptr(),
                size_of_val(arguments),
                results.as_mut_ptr(),
                capacity,
            )
        };
        usize::try_from(status)
            .map(|bytes| bytes / 8)
            .map_err(|_| Error(-status))
    };
    let mut usual = [0; 32];
    let len = fetch(import, &mut usual)?;
    if len <= usual.len() {
        return Ok(T::get(&mut usual.iter()));
    }
    let mut whole = vec![0; len];
    fetch(rubble_results, &mut whole).map(|_| T::get(&mut whole.iter()))
}

/// Declares a function for each import.
macro_rules! imports {
    ($($(#[$doc:meta])* $visible:vis fn $name:ident($($argument:ident: $ty:ty),*) -> $result:ty = $import:ident;)*) => {$(
        $(#[$doc])*
        #[doc = concat!("\n\nThe import `", stringify!($import), "`.")]
        $visible fn $name($($argument: $ty),*) -> $crate::Result<$result> {
            #[link(wasm_import_module = "rubblestep_1")]
            unsafe extern "C" {
                fn $import(arguments: *const u64, bytes: usize, results: *mut u64, capacity: usize) -> i32;
            }
            let words: &mut Vec<u64> = &mut Vec::new();
            $($crate::words::Put::put(&$argument, words);)*
            $crate::words::call($import, words)
        }
    )*};
}

/// Declares structs whose fields travel in their order.
macro_rules! records {
    ($($(#[$doc:meta])* pub struct $name:ident { $($(#[$about:meta])* $visible:vis $field:ident: $ty:ty,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq)]
        pub struct $name {
            $($(#[$about])* $visible $field: $ty,)*
        }

        impl $crate::words::Put for $name {
            fn put(&self, to: &mut Vec<u64>) {
                $($crate::words::Put::put(&self.$field, to);)*
            }
        }

        impl $crate::words::Get for $name {
            fn get(from: &mut $crate::words::Reader<'_>) -> Self {
                Self { $($field: $crate::words::Get::get(from),)* }
            }
        }
    )*};
}

/// Declares enums that travel as the number of their variant.
macro_rules! choices {
    ($($(#[$doc:meta])* pub enum $name:ident { $($(#[$about:meta])* $variant:ident,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$about])* $variant,)*
        }

        impl $crate::words::Put for $name {
            fn put(&self, to: &mut Vec<u64>) {
                to.push(*self as u64);
            }
        }

        impl $crate::words::Get for $name {
            fn get(from: &mut $crate::words::Reader<'_>) -> Self {
                let number: u32 = $crate::words::Get::get(from);
                [$(Self::$variant),*].get(number as usize).copied().unwrap_or_default()
            }
        }
    )*};
}

pub(crate) use {choices, imports, records};

macro_rules! words {
    ($($own:ty: $out:expr, $back:expr;)*) => {$(
        impl Put for $own {
            fn put(&self, to: &mut Vec<u64>) {
                to.push($out(*self));
            }
        }

        impl Get for $own {
            fn get(from: &mut Reader<'_>) -> Self {
                $back(from.next().copied().unwrap_or(0))
            }
        }
    )*};
}

words! {
    u64: u64::from, u64::from;
    u32: u64::from, |word| word as u32;
    u16: u64::from, |word| word as u16;
    bool: u64::from, |word| word != 0;
    f64: f64::to_bits, f64::from_bits;
    crate::Id: |id: crate::Id| id.0, crate::Id;
}

impl Get for () {
    fn get(_: &mut Reader<'_>) {}
}

impl<A: Get, B: Get> Get for (A, B) {
    fn get(from: &mut Reader<'_>) -> Self {
        (A::get(from), B::get(from))
    }
}

impl<T: Put + ?Sized> Put for &T {
    fn put(&self, to: &mut Vec<u64>) {
        T::put(self, to);
    }
}

impl<T: Put, const N: usize> Put for [T; N] {
    fn put(&self, to: &mut Vec<u64>) {
        self.iter().for_each(|item| item.put(to));
    }
}

impl<T: Get, const N: usize> Get for [T; N] {
    fn get(from: &mut Reader<'_>) -> Self {
        std::array::from_fn(|_| T::get(from))
    }
}

impl<T: Put> Put for [T] {
    fn put(&self, to: &mut Vec<u64>) {
        to.push(self.len() as u64);
        self.iter().for_each(|item| item.put(to));
    }
}

impl<T: Get> Get for Vec<T> {
    fn get(from: &mut Reader<'_>) -> Self {
        (0..u32::get(from)).map(|_| T::get(from)).collect()
    }
}

/// It travels as a list of one or none.
impl<T: Get> Get for Option<T> {
    fn get(from: &mut Reader<'_>) -> Self {
        Vec::get(from).pop()
    }
}

impl Put for [u8] {
    fn put(&self, to: &mut Vec<u64>) {
        to.push(self.len() as u64);
        let pack = |bytes: &[u8]| {
            bytes
                .iter()
                .rfold(0, |word, &byte| word << 8 | u64::from(byte))
        };
        to.extend(self.chunks(8).map(pack));
    }
}

impl Put for Vec<u8> {
    fn put(&self, to: &mut Vec<u64>) {
        self[..].put(to);
    }
}

impl Put for str {
    fn put(&self, to: &mut Vec<u64>) {
        self.as_bytes().put(to);
    }
}

impl Get for Vec<u8> {
    fn get(from: &mut Reader<'_>) -> Self {
        let len = u32::get(from) as usize;
        let mut bytes = Vec::from_iter(
            from.take(len.div_ceil(8))
                .flat_map(|word| word.to_le_bytes()),
        );
        bytes.truncate(len);
        bytes
    }
}
