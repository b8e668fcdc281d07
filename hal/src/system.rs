//! The operating system's clock, UDP and files.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::net::{IpAddr, SocketAddr, ToSocketAddrs, UdpSocket};
use std::path::Path;
use std::time::{Duration, Instant};

use embedded_hal::delay::DelayNs;

use crate::link::deliver;
use crate::{Clock, Counter, Link, LinkError, Micros, Received, Storage};

/// The system's monotonic clock. It also sleeps, so it can be both halves of a
/// [`Pacer::wait`](crate::Pacer::wait).
#[derive(Clone, Copy, Debug)]
pub struct SystemClock(Instant);

impl SystemClock {
    /// A clock that reads zero now.
    pub fn start() -> Self {
        Self(Instant::now())
    }
}

impl Clock for SystemClock {
    const COUNTER: Counter = Counter::Nanoseconds;

    fn now(&mut self) -> Micros {
        Micros(self.0.elapsed().as_micros() as u64)
    }

    fn cycles(&mut self) -> u64 {
        self.0.elapsed().as_nanos() as u64
    }
}

impl DelayNs for SystemClock {
    fn delay_ns(&mut self, nanoseconds: u32) {
        std::thread::sleep(Duration::from_nanos(nanoseconds.into()));
    }
}

/// Small enough to cross any IPv6 path, or a tunnel, in one piece.
const UDP_DATAGRAM: usize = 1200;
/// Bounds one `receive`, so that a flood of useless datagrams cannot hold up the caller's tick.
const UDP_ATTEMPTS: usize = 256;

/// A UDP socket that never waits, for datagrams of up to 1,200 bytes.
///
/// It gives no [`LinkError::Device`]. Whatever the system reports on an open UDP socket, such as a
/// full buffer, a network that is down or a peer's closed port, costs one datagram and may pass.
///
/// An IPv4 peer always has an IPv4 address here, even on an IPv6 socket. So an address that this
/// link gives is one that every peer can use.
#[derive(Debug)]
pub struct UdpLink {
    socket: UdpSocket,
    is_ipv6: bool,
    /// The system's code.
    last_error: Option<i32>,
}

impl UdpLink {
    /// Opens a socket at `address`. Port 0 asks for any free port.
    pub fn bind(address: impl ToSocketAddrs) -> io::Result<Self> {
        let socket = UdpSocket::bind(address)?;
        socket.set_nonblocking(true)?;
        Ok(Self {
            is_ipv6: socket.local_addr()?.is_ipv6(),
            socket,
            last_error: None,
        })
    }

    /// The address that the socket was given.
    pub fn local_address(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }

    /// The last error that cost a datagram. It may explain why a peer does not answer.
    pub fn last_error(&self) -> Option<io::Error> {
        self.last_error.map(io::Error::from_raw_os_error)
    }
}

impl Link for UdpLink {
    type Address = SocketAddr;
    type Error = io::Error;

    fn max_datagram(&self) -> usize {
        UDP_DATAGRAM
    }

    fn send(&mut self, mut to: SocketAddr, datagram: &[u8]) -> Result<(), LinkError<io::Error>> {
        if datagram.len() > UDP_DATAGRAM {
            return Err(LinkError::TooLong);
        }
        match to.ip().to_canonical() {
            IpAddr::V4(ip) if self.is_ipv6 => to.set_ip(ip.to_ipv6_mapped().into()),
            ip => to.set_ip(ip),
        }
        if let Err(error) = self.socket.send_to(datagram, to) {
            self.last_error = error.raw_os_error();
        }
        Ok(())
    }

    fn receive(&mut self, buffer: &mut [u8]) -> Received<SocketAddr, io::Error> {
        // The spare byte shows that the system cut a datagram short.
        let mut arrived = [0; UDP_DATAGRAM + 1];
        for _ in 0..UDP_ATTEMPTS {
            match self.socket.recv_from(&mut arrived) {
                Ok((length, mut from)) => {
                    if length <= UDP_DATAGRAM && deliver(&arrived[..length], buffer).is_some() {
                        from.set_ip(from.ip().to_canonical());
                        return Ok(Some((from, length)));
                    }
                }
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                Err(error) => self.last_error = error.raw_os_error(),
            }
        }
        Ok(None)
    }
}

/// Storage in a file.
#[derive(Debug)]
pub struct FileStorage(File);

impl FileStorage {
    /// Opens a file for reading only.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        File::open(path).map(Self)
    }

    /// Opens a file for reading and writing, and creates it if need be. What it holds is kept.
    pub fn open_or_create(path: impl AsRef<Path>) -> io::Result<Self> {
        File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(path)
            .map(Self)
    }
}

impl Storage for FileStorage {
    type Error = io::Error;

    fn size(&mut self) -> io::Result<u64> {
        Ok(self.0.metadata()?.len())
    }

    fn read(&mut self, offset: u64, mut buffer: &mut [u8]) -> io::Result<usize> {
        if offset >= self.size()? {
            return Ok(0);
        }
        self.0.seek(SeekFrom::Start(offset))?;
        let mut wanted = (&self.0).take(buffer.len() as u64);
        io::copy(&mut wanted, &mut buffer).map(|count| count as usize)
    }

    fn write(&mut self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        self.0.seek(SeekFrom::Start(offset))?;
        self.0.write_all(bytes)
    }

    fn truncate(&mut self, size: u64) -> io::Result<()> {
        let size = size.min(self.size()?);
        self.0.set_len(size)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.sync_data()
    }
}

/// The system's handles have no `Format` of their own, so they log as they debug-print.
#[cfg(feature = "defmt")]
macro_rules! format_as_debug {
    ($($name:ty),*) => {$(
        impl defmt::Format for $name {
            fn format(&self, f: defmt::Formatter<'_>) {
                defmt::Debug2Format(self).format(f);
            }
        }
    )*};
}
#[cfg(feature = "defmt")]
format_as_debug!(SystemClock, UdpLink, FileStorage);
