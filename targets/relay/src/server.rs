//! A relay's sockets, all on one thread.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::time::Duration;

use mio::net::{TcpListener, TcpStream, UdpSocket};
use mio::{Events, Interest, Poll, Token};
use rubblestep::hal::{Clock, Micros, SystemClock};
use rubblestep::net::MAX_DATAGRAM;
use socket2::SockRef;
use tungstenite::handshake::server::{NoCallback, ServerHandshake};
use tungstenite::handshake::{HandshakeError, MidHandshake};
use tungstenite::protocol::WebSocketConfig;
use tungstenite::{Message, WebSocket};

use crate::{Origin, Quotas, Switchboard};

const UDP: Token = Token(0);
const LISTENER: Token = Token(1);
/// A WebSocket with no registered peer is closed once it is this old.
const REGISTER_WITHIN: Micros = Micros::from_millis(5000);
/// The most that waits for one WebSocket, here and again in the system. Beyond it frames are
/// dropped: a room sends again what matters, and has no use for what is stale.
const BACKLOG_BYTES: usize = 32 * 1024;
/// What the system is asked to hold of UDP datagrams while the relay is busy.
const UDP_BUFFER_BYTES: usize = 4 << 20;
/// So many reads from one socket, and then the others have their turn.
const READS_A_TURN: usize = 256;

type Handshake = ServerHandshake<TcpStream, NoCallback>;

enum Stream {
    Opening(Box<MidHandshake<Handshake>>),
    Open(Box<WebSocket<TcpStream>>),
}

impl Stream {
    fn after(handshake: Result<WebSocket<TcpStream>, HandshakeError<Handshake>>) -> Option<Self> {
        match handshake {
            Ok(socket) => Some(Self::Open(socket.into())),
            Err(HandshakeError::Interrupted(rest)) => Some(Self::Opening(rest.into())),
            Err(HandshakeError::Failure(_)) => None,
        }
    }
}

struct Client {
    stream: Stream,
    origin: Origin,
    accepted: Micros,
}

struct Sockets {
    udp: UdpSocket,
    clients: HashMap<Token, Client>,
}

impl Sockets {
    /// A failure is a lost frame. A WebSocket that has broken is closed when it is next read.
    fn send(&mut self, to: Origin, bytes: &[u8]) {
        match to {
            Origin::Udp(address) => _ = self.udp.send_to(bytes, address),
            Origin::WebSocket(number, _) => {
                if let Some(Stream::Open(socket)) = self
                    .clients
                    .get_mut(&Token(number))
                    .map(|it| &mut it.stream)
                {
                    _ = socket.send(Message::binary(bytes.to_vec()));
                }
            }
        }
    }
}

/// A relay that listens for UDP and WebSocket on one port.
pub struct Server {
    board: Switchboard,
    quotas: Quotas,
    sockets: Sockets,
    listener: TcpListener,
    poll: Poll,
    events: Events,
    /// The sockets that may have more to read.
    ready: BTreeSet<Token>,
    last_token: usize,
    clock: SystemClock,
    next_sweep: Micros,
}

impl Server {
    /// Opens both sockets. With port 0 it picks a port that is free for both.
    pub fn bind(address: SocketAddr, quotas: Quotas) -> io::Result<Self> {
        let open = || {
            let listener = TcpListener::bind(address)?;
            Ok((UdpSocket::bind(listener.local_addr()?)?, listener))
        };
        let tries = if address.port() == 0 { 16 } else { 0 };
        let (mut udp, mut listener) = (0..tries).fold(open(), |sockets: io::Result<_>, _| {
            sockets.or_else(|_| open())
        })?;
        // Some systems refuse a size that others cut down, and their own is no worse.
        _ = SockRef::from(&udp).set_recv_buffer_size(UDP_BUFFER_BYTES);
        let poll = Poll::new()?;
        poll.registry()
            .register(&mut udp, UDP, Interest::READABLE)?;
        poll.registry()
            .register(&mut listener, LISTENER, Interest::READABLE)?;
        Ok(Self {
            board: Switchboard::new(quotas),
            quotas,
            sockets: Sockets {
                udp,
                clients: HashMap::new(),
            },
            listener,
            poll,
            events: Events::with_capacity(1024),
            ready: BTreeSet::new(),
            last_token: LISTENER.0,
            clock: SystemClock::start(),
            next_sweep: Micros::ZERO,
        })
    }

    /// Where it listens.
    pub fn local_address(&self) -> io::Result<SocketAddr> {
        self.listener.local_addr()
    }

    /// Waits up to `patience` for traffic, and serves what has come. Call it in a loop.
    pub fn serve(&mut self, patience: Duration) -> io::Result<()> {
        let wait = if self.ready.is_empty() {
            patience
        } else {
            Duration::ZERO
        };
        match self.poll.poll(&mut self.events, Some(wait)) {
            Err(error) if error.kind() != ErrorKind::Interrupted => return Err(error),
            _ => self.ready.extend(self.events.iter().map(|it| it.token())),
        }
        let now = self.clock.now();
        for token in std::mem::take(&mut self.ready) {
            let has_more = (0..READS_A_TURN).all(|_| match token {
                UDP => self.read_udp(now),
                LISTENER => self.accept(now),
                _ => self.read_client(now, token),
            });
            self.ready.extend(has_more.then_some(token));
        }
        if now >= self.next_sweep {
            self.sweep(now);
        }
        Ok(())
    }

    /// Each of these three reads once, and says whether there may be more.
    fn read_udp(&mut self, now: Micros) -> bool {
        // The spare byte shows that the system cut a datagram short.
        let buffer = &mut [0; MAX_DATAGRAM + 1];
        match self.sockets.udp.recv_from(buffer) {
            Ok((len, from)) => self.route(now, Origin::Udp(from), &buffer[..len]),
            // Windows reports here that an earlier datagram found its port closed.
            Err(error) => return error.kind() != ErrorKind::WouldBlock,
        }
        true
    }

    fn accept(&mut self, now: Micros) -> bool {
        // After a failure, such as having no file descriptor left, the next sweep tries again.
        let Ok((stream, address)) = self.listener.accept() else {
            return false;
        };
        self.last_token += 1;
        let (token, origin) = (
            Token(self.last_token),
            Origin::WebSocket(self.last_token, address.ip()),
        );
        let clients = &self.sockets.clients;
        let neighbours = || {
            clients
                .values()
                .filter(|it| it.origin.network() == origin.network())
                .count()
        };
        if clients.len() < self.quotas.sockets
            && (origin.network().is_none() || neighbours() < self.quotas.per_address)
            && let Ok(Some(stream)) = self.start_handshake(stream, token)
        {
            self.sockets.clients.insert(
                token,
                Client {
                    stream,
                    origin,
                    accepted: now,
                },
            );
            self.ready.insert(token);
        }
        true
    }

    fn start_handshake(&self, mut stream: TcpStream, token: Token) -> io::Result<Option<Stream>> {
        stream.set_nodelay(true)?;
        SockRef::from(&stream).set_send_buffer_size(BACKLOG_BYTES)?;
        (self.poll.registry()).register(
            &mut stream,
            token,
            Interest::READABLE | Interest::WRITABLE,
        )?;
        let config = WebSocketConfig::default()
            .read_buffer_size(4096)
            .write_buffer_size(0)
            .max_write_buffer_size(BACKLOG_BYTES)
            .max_frame_size(Some(MAX_DATAGRAM))
            .max_message_size(Some(MAX_DATAGRAM));
        Ok(Stream::after(tungstenite::accept_with_config(
            stream,
            Some(config),
        )))
    }

    fn read_client(&mut self, now: Micros, token: Token) -> bool {
        let Some(client) = self.sockets.clients.get_mut(&token) else {
            return false;
        };
        let (origin, Stream::Open(socket)) = (client.origin, &mut client.stream) else {
            return self.continue_handshake(token);
        };
        match socket.read() {
            Ok(Message::Binary(bytes)) => self.route(now, origin, &bytes),
            Ok(Message::Ping(_) | Message::Pong(_)) => {}
            Err(tungstenite::Error::Io(error)) if error.kind() == ErrorKind::WouldBlock => {
                // The socket may have woken because it can take more of the backlog.
                _ = socket.flush();
                return false;
            }
            _ => {
                // This sends the answer to a close, if it can go at once.
                _ = socket.flush();
                self.sockets.clients.remove(&token);
                (self.board).disconnect(origin, &mut |to, bytes| self.sockets.send(to, bytes));
            }
        }
        true
    }

    /// Says whether the WebSocket is now open.
    fn continue_handshake(&mut self, token: Token) -> bool {
        let Some(Client {
            stream: Stream::Opening(rest),
            origin,
            accepted,
        }) = self.sockets.clients.remove(&token)
        else {
            return false;
        };
        Stream::after(rest.handshake()).is_some_and(|stream| {
            let is_open = matches!(stream, Stream::Open(_));
            self.sockets.clients.insert(
                token,
                Client {
                    stream,
                    origin,
                    accepted,
                },
            );
            is_open
        })
    }

    fn route(&mut self, now: Micros, from: Origin, bytes: &[u8]) {
        (self.board).receive(now, from, bytes, &mut |to, bytes| {
            self.sockets.send(to, bytes)
        });
    }

    fn sweep(&mut self, now: Micros) {
        self.next_sweep = now + Micros::SECOND;
        self.board.expire(now);
        (self.sockets.clients)
            .retain(|_, it| now - it.accepted < REGISTER_WITHIN || self.board.knows(it.origin));
        self.ready.insert(LISTENER);
    }
}

impl std::fmt::Debug for Server {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_tuple("Server").field(&self.board).finish()
    }
}
