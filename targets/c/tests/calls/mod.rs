//! Calling the interface from tests.

/// Calls a function that must succeed.
macro_rules! call {
    ($function:ident($($argument:expr),*)) => {
        assert_eq!(unsafe { $function($($argument),*) }, Ok)
    };
}

/// Calls a function whose last argument is its result.
macro_rules! get {
    ($function:ident($($argument:expr),*)) => {{
        let mut result = Default::default();
        call!($function($($argument,)* &mut result));
        result
    }};
}

/// Asks a listing function for its count, and then for its items.
macro_rules! list {
    ($function:ident($($argument:expr),*)) => {{
        let mut count = 0;
        let status = unsafe { $function($($argument,)* null_mut(), 0, &mut count) };
        assert_eq!(status, if count == 0 { Ok } else { BufferTooSmall });
        let mut items = vec![Default::default(); count];
        assert_eq!(get!($function($($argument,)* items.as_mut_ptr(), count)), count);
        items
    }};
}
