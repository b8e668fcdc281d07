//! The caller's way of carrying datagrams.

use core::convert::Infallible;
use core::ffi::c_void;

use rubblestep::hal::{Link, LinkError, Received};
use rubblestep::net::{ADDRESS_BYTES, Address};

/// Names a peer on a link. A room only compares these and passes them on, so they must mean the
/// same on every peer. Set the bytes that you do not use to 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct RubbleAddress {
    /// An IP address and a port, or a relay's or a platform's id.
    pub bytes: [u8; 20],
}

impl Address for RubbleAddress {
    fn pack(self) -> [u8; ADDRESS_BYTES] {
        self.bytes
    }

    fn unpack(bytes: [u8; ADDRESS_BYTES]) -> Self {
        Self { bytes }
    }
}

/// Carries datagrams, which may be lost, doubled, altered or overtaken. Neither function may wait.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct RubbleLink {
    /// The size of this struct.
    pub struct_size: u32,
    /// The longest datagram that it carries: at least 256. No more than 1,200 are used.
    pub max_datagram: u32,
    /// Is given to both functions.
    pub user: *mut c_void,
    /// Hands over one datagram.
    pub send: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            to: *const RubbleAddress,
            bytes: *const u8,
            length: usize,
        ),
    >,
    /// Copies the next datagram into `buffer` and gives its length, or 0 if none is waiting. One
    /// whose length is over `capacity` is dropped.
    pub receive: Option<
        unsafe extern "C" fn(
            user: *mut c_void,
            from: *mut RubbleAddress,
            buffer: *mut u8,
            capacity: usize,
        ) -> usize,
    >,
}

/// A link whose functions may be called.
pub(super) struct Wire(pub(super) RubbleLink);

impl Link for Wire {
    type Address = RubbleAddress;
    type Error = Infallible;

    fn max_datagram(&self) -> usize {
        self.0.max_datagram as usize
    }

    fn send(&mut self, to: RubbleAddress, datagram: &[u8]) -> Result<(), LinkError<Infallible>> {
        let send = self.0.send.ok_or(LinkError::Closed)?;
        unsafe { send(self.0.user, &to, datagram.as_ptr(), datagram.len()) };
        Ok(())
    }

    fn receive(&mut self, buffer: &mut [u8]) -> Received<RubbleAddress, Infallible> {
        let (receive, mut from) = (
            self.0.receive.ok_or(LinkError::Closed)?,
            RubbleAddress::default(),
        );
        let len = unsafe { receive(self.0.user, &mut from, buffer.as_mut_ptr(), buffer.len()) };
        // An empty datagram counts among those that the room has dropped.
        Ok((len > 0).then_some((from, if len > buffer.len() { 0 } else { len })))
    }
}
