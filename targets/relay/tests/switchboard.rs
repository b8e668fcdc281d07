//! What a relay forwards and refuses, with no sockets: the addresses here are only names.

use std::net::SocketAddr;

use rubblestep::Random;
use rubblestep::hal::Micros;
use rubblestep::net::MAX_DATAGRAM;
use rubblestep::net::relay::{ANYONE, Notice, RelayFrame, RelayLimit};
use rubblestep_relay::{Origin, Quotas, Switchboard};

struct Desk {
    board: Switchboard,
    now: Micros,
}

fn at(host: u8, port: u16) -> Origin {
    Origin::Udp(SocketAddr::from(([192, 0, 2, host], port)))
}

fn bytes(frame: RelayFrame<'_>) -> Vec<u8> {
    frame.write(&mut [0; MAX_DATAGRAM]).unwrap().to_vec()
}

impl Desk {
    fn new(adjust: fn(&mut Quotas)) -> Self {
        let mut quotas = Quotas::DEFAULT;
        adjust(&mut quotas);
        Self {
            board: Switchboard::new(quotas),
            now: Micros::ZERO,
        }
    }

    fn send(&mut self, from: Origin, frame: &[u8]) -> Vec<(Origin, Vec<u8>)> {
        let mut sent = Vec::new();
        self.board.receive(self.now, from, frame, &mut |to, it| {
            sent.push((to, it.to_vec()))
        });
        sent
    }

    fn ask(&mut self, from: Origin, secret: u8, cookie: [u8; 8], room: &str) -> Notice {
        let sent = self.send(
            from,
            &bytes(RelayFrame::Register([secret; 16], cookie, room)),
        );
        match RelayFrame::read(&sent.last().unwrap().1) {
            Some(RelayFrame::Notice(_, notice)) => notice,
            other => panic!("{other:?}"),
        }
    }

    fn register(&mut self, from: Origin, secret: u8, room: &str) -> Result<u64, RelayLimit> {
        let Notice::Cookie(cookie) = self.ask(from, secret, [0; 8], room) else {
            panic!("no cookie");
        };
        match self.ask(from, secret, cookie, room) {
            Notice::Registered(id) => Ok(id),
            Notice::Refused(limit) => Err(limit),
            other => panic!("{other:?}"),
        }
    }
}

#[test]
fn frames_go_only_between_proven_peers_of_one_room() {
    let mut desk = Desk::new(|_| ());
    let [a, b, c] = [(1, "red"), (2, "red"), (3, "blue")]
        .map(|(n, room)| desk.register(at(n, 1), n, room).unwrap());
    let data = |id| bytes(RelayFrame::Data(id, b"boom"));
    for to in [b, ANYONE] {
        assert_eq!(desk.send(at(1, 1), &data(to)), [(at(2, 1), data(a))]);
    }
    for (from, to) in [(1, c), (1, a), (3, ANYONE), (9, a)] {
        assert_eq!(desk.send(at(from, 1), &data(to)), []);
    }
    // A cookie proves only the address that it was sent to, and not for ever.
    let Notice::Cookie(cookie) = desk.ask(at(4, 1), 4, [0; 8], "red") else {
        panic!()
    };
    assert!(matches!(
        desk.ask(at(4, 2), 4, cookie, "red"),
        Notice::Cookie(_)
    ));
    desk.now = Micros::from_millis(120_000);
    assert!(matches!(
        desk.ask(at(4, 1), 4, cookie, "red"),
        Notice::Cookie(_)
    ));
}

#[test]
fn an_unproven_address_gets_less_than_it_sent() {
    let (mut desk, mut dice, mut answered) = (Desk::new(|_| ()), Random::new(1), 0);
    desk.register(at(1, 1), 1, "").unwrap_err();
    for _ in 0..20_000 {
        let frame: Vec<u8> = (0..dice.below(30)).map(|_| dice.below(4) as u8).collect();
        let sent = desk.send(at(2, 1), &frame);
        assert!(
            sent.len() < 2
                && sent
                    .iter()
                    .all(|it| it.0 == at(2, 1) && it.1.len() < frame.len())
        );
        answered += sent.len();
    }
    assert!(answered > 50, "{answered}");
}

#[test]
fn each_limit_refuses_at_once_and_frees_its_place() {
    let mut desk = Desk::new(|it| (it.rooms, it.peers, it.per_address) = (2, 2, 2));
    for (origin, secret, room) in [
        (at(1, 1), 1, "red"),
        (at(1, 2), 2, "red"),
        (at(2, 1), 3, "blue"),
    ] {
        desk.register(origin, secret, room).unwrap();
    }
    let long = "x".repeat(65);
    let refused = [
        (at(3, 1), "red", RelayLimit::Peers),
        (at(3, 2), "green", RelayLimit::Rooms),
        (at(1, 3), "blue", RelayLimit::Address),
        (at(3, 3), &long, RelayLimit::Name),
    ];
    for (origin, room, limit) in refused {
        assert_eq!(desk.register(origin, 9, room), Err(limit));
    }
    desk.now = Micros::from_millis(31_000);
    desk.board.expire(desk.now);
    for (secret, (origin, room, _)) in (9..).zip(&refused[1..3]) {
        desk.register(*origin, secret, room).unwrap();
    }
}

#[test]
fn a_peer_over_its_rate_loses_the_excess_and_is_told() {
    let mut desk = Desk::new(|it| it.rate = 100_000);
    let [_, b] = [1, 2].map(|n| desk.register(at(n, 1), n, "red").unwrap());
    let (frame, mut forwarded, mut warnings) = (bytes(RelayFrame::Data(b, &[0; 989])), 0, 0);
    for millis in 0..2000 {
        desk.now = Micros::from_millis(millis);
        for (to, sent) in desk.send(at(1, 1), &frame) {
            *(if to == at(2, 1) {
                &mut forwarded
            } else {
                &mut warnings
            }) += sent.len().div_ceil(1000);
        }
    }
    // Two seconds of the rate, and a quarter of a second at once.
    assert_eq!((forwarded, warnings), (225, 2));
}

#[test]
fn a_peer_keeps_its_id_and_only_it_can_say_that_it_has_gone() {
    let mut desk = Desk::new(|_| ());
    let [a, b] = [1, 2].map(|n| desk.register(at(n, 1), n, "red").unwrap());
    assert_eq!(Desk::new(|_| ()).register(at(7, 7), 1, "red"), Ok(a));
    assert_eq!(desk.register(at(1, 2), 1, "red"), Ok(a));
    assert_eq!(
        desk.send(at(2, 1), &bytes(RelayFrame::Data(a, &[])))[0].0,
        at(1, 2)
    );
    assert_eq!(desk.send(at(2, 1), &bytes(RelayFrame::Leave([1; 16]))), []);
    let gone = bytes(RelayFrame::Notice([1; 8], Notice::Gone(b)));
    assert_eq!(
        desk.send(at(2, 1), &bytes(RelayFrame::Leave([2; 16]))),
        [(at(1, 2), gone)]
    );
}
