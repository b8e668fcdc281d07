//! Rooms through a relay on loopback. The sockets are real, and the rooms' clock is virtual.

use std::cell::Cell;
use std::io::{self, ErrorKind};
use std::net::{SocketAddr, TcpStream};
use std::rc::Rc;
use std::time::Duration;

use rubblestep::game::{Context, Game, Play};
use rubblestep::hal::{Link, LinkError, Micros, Received, UdpLink};
use rubblestep::net::relay::{ANYONE, RelayLink};
use rubblestep::net::{Config, Key, PeerId, Room, Status};
use rubblestep::{Limits, Random, World};
use rubblestep_relay::{Quotas, Server};
use tungstenite::{HandshakeError, Message, WebSocket};

/// So long that nothing here can be put down to it.
const TIMEOUT: Micros = Micros::from_millis(600_000);

#[derive(Default, serde::Serialize, serde::Deserialize)]
struct Sum(u64);

impl Game for Sum {
    const NAME: &str = "sum";
    type Input = ();
    type Action = u8;
    type Event = ();

    fn tick(&mut self, _: &mut Context<Self>) {}

    fn act(&mut self, _: &mut Context<Self>, _: PeerId, amount: u8) -> bool {
        self.0 += u64::from(amount);
        true
    }
}

enum Carrier {
    Udp(UdpLink),
    Web(Box<WebSocket<TcpStream>>, SocketAddr),
}

impl Link for Carrier {
    type Address = SocketAddr;
    type Error = io::Error;

    fn max_datagram(&self) -> usize {
        1200
    }

    fn send(&mut self, to: SocketAddr, datagram: &[u8]) -> Result<(), LinkError<io::Error>> {
        match self {
            Self::Udp(link) => link.send(to, datagram),
            Self::Web(socket, _) => {
                (socket.send(Message::binary(datagram.to_vec()))).map_err(|_| LinkError::Closed)
            }
        }
    }

    fn receive(&mut self, buffer: &mut [u8]) -> Received<SocketAddr, io::Error> {
        match self {
            Self::Udp(link) => link.receive(buffer),
            Self::Web(socket, relay) => match socket.read() {
                Ok(message) => Ok(Some((
                    *relay,
                    io::Read::read(&mut &message.into_data()[..], buffer).unwrap(),
                ))),
                Err(tungstenite::Error::Io(error)) if error.kind() == ErrorKind::WouldBlock => {
                    Ok(None)
                }
                Err(_) => Err(LinkError::Closed),
            },
        }
    }
}

struct Player {
    room: Box<Room<'static, Play<'static, Sum>, u64>>,
    link: RelayLink<Carrier, Box<dyn FnMut() -> Micros>>,
}

struct Table {
    server: Option<Server>,
    address: SocketAddr,
    now: Rc<Cell<Micros>>,
    players: Vec<Player>,
    seated: u8,
}

impl Table {
    fn new(quotas: Quotas) -> Self {
        let server = Server::bind(([127, 0, 0, 1], 0).into(), quotas).unwrap();
        Self {
            address: server.local_address().unwrap(),
            server: Some(server),
            now: Rc::default(),
            players: Vec::new(),
            seated: 0,
        }
    }

    fn step(&mut self) {
        self.now.set(self.now.get() + Micros::from_millis(10));
        for Player { room, link } in &mut self.players {
            room.update(self.now.get(), link, |_| ()).unwrap();
        }
        if let Some(server) = &mut self.server {
            server.serve(Duration::from_millis(1)).unwrap();
        }
    }

    #[track_caller]
    fn until(&mut self, mut done: impl FnMut(&mut [Player]) -> bool) {
        assert!((0..3000).any(|_| {
            self.step();
            done(&mut self.players)
        }));
    }

    fn open_websocket(&mut self) -> Option<WebSocket<TcpStream>> {
        let stream = TcpStream::connect(self.address).unwrap();
        stream
            .set_nonblocking(true)
            .and(stream.set_nodelay(true))
            .unwrap();
        let mut outcome = tungstenite::client(format!("ws://{}/", self.address), stream);
        while let Err(HandshakeError::Interrupted(rest)) = outcome {
            self.step();
            outcome = rest.handshake();
        }
        outcome.ok().map(|it| it.0)
    }

    /// The first hosts.
    fn seat(&mut self, over_websocket: bool) {
        let carrier = match over_websocket {
            true => Carrier::Web(self.open_websocket().unwrap().into(), self.address),
            false => Carrier::Udp(UdpLink::bind("127.0.0.1:0").unwrap()),
        };
        self.seated += 1;
        let (now, mut config) = (
            self.now.clone(),
            Config::new(Key::from_text("sesame"), self.seated.into()),
        );
        config.timeout = TIMEOUT;
        let clock: Box<dyn FnMut() -> Micros> = Box::new(move || now.get());
        let link = RelayLink::new(carrier, self.address, "red", [self.seated; 16], clock).unwrap();
        let play = Play::owned(Sum(0), World::owned(&Limits::new(0, 0)).unwrap(), 16).unwrap();
        let mut room = Box::new(Room::owned(play, &config).unwrap());
        match self.seated {
            1 => room.host().unwrap(),
            _ => room.join(ANYONE),
        }
        self.players.push(Player { room, link });
        self.until(all_play);
    }

    /// Each adds 1, and all must come to `total`.
    #[track_caller]
    fn play_round(&mut self, total: u64) {
        self.players
            .iter_mut()
            .for_each(|it| _ = it.room.act(&1).unwrap());
        self.until(|all| {
            all.iter_mut()
                .all(|it| it.room.confirmed_state().game().0 == total)
        });
    }
}

fn all_play(players: &mut [Player]) -> bool {
    let owners = players
        .iter()
        .filter(|it| it.room.status() == Status::Owning);
    let plays = |it: &Player| {
        matches!(it.room.status(), Status::Owning | Status::Following)
            && it.room.peers().count() == players.len()
    };
    owners.count() == 1 && players.iter().all(plays)
}

#[test]
fn udp_and_websocket_peers_join_late_are_repaired_and_outlive_their_owners() {
    let mut table = Table::new(Quotas::DEFAULT);
    [false, true, false]
        .into_iter()
        .for_each(|it| table.seat(it));
    table.play_round(3);
    table.seat(true);
    *table.players[3].room.confirmed_state().world_mut().random() = Random::new(9);
    table.until(|all| all[3].room.stats().repairs == 1 && all_play(all));
    // The first says that it goes. The second's socket only closes, as when its process is killed.
    drop(table.players.remove(0));
    table.until(all_play);
    table.play_round(6);
    let Player { mut link, .. } = table.players.remove(0);
    link.send(ANYONE, &[0; 1189]).unwrap();
    if let Carrier::Web(socket, _) = link.link_mut() {
        socket.get_ref().shutdown(std::net::Shutdown::Both).unwrap();
    }
    table.until(all_play);
    table.play_round(8);
}

#[test]
fn a_room_goes_on_after_the_relay_restarts() {
    let mut table = Table::new(Quotas::DEFAULT);
    (0..3).for_each(|_| table.seat(false));
    table.server = None;
    (0..50).for_each(|_| table.step());
    table.server = Some(Server::bind(table.address, Quotas::DEFAULT).unwrap());
    table.play_round(3);
    assert!(table.players.iter().all(|it| it.room.stats().loads <= 1));
}

#[test]
fn a_websocket_over_a_limit_is_closed() {
    let mut quotas = Quotas::DEFAULT;
    quotas.sockets = 1;
    let mut table = Table::new(quotas);
    let mut first = table.open_websocket().unwrap();
    assert!(table.open_websocket().is_none());
    first.send(Message::binary(vec![0; 1201])).unwrap();
    table.until(|_| !matches!(first.read(), Err(tungstenite::Error::Io(it)) if it.kind() == ErrorKind::WouldBlock));
    assert!(table.open_websocket().is_some());
}
