//! The adapters for std, on loopback and in a temporary folder.

use std::net::UdpSocket;

use embedded_hal::delay::DelayNs;
use rubblestep_hal::{
    Clock, FileStorage, Link, LinkError, MemoryStorage, Micros, Pacer, Storage, SystemClock,
    UdpLink,
};

#[test]
fn udp_delivers_whole_datagrams_only() {
    let [mut sender, mut receiver] = [(); 2].map(|()| UdpLink::bind("127.0.0.1:0").unwrap());
    let to = receiver.local_address().unwrap();
    let mut buffer = [0; 2000];
    assert!(receiver.receive(&mut buffer).unwrap().is_none());
    assert!(matches!(
        sender.send(to, &[0; 1201]),
        Err(LinkError::TooLong)
    ));

    UdpSocket::bind("127.0.0.1:0")
        .unwrap()
        .send_to(&[1; 1500], to)
        .unwrap();
    sender.send(to, &[2; 1200]).unwrap();
    let got = (0..5000).find_map(|_| {
        SystemClock::start().delay_ms(1);
        receiver.receive(&mut buffer).unwrap()
    });
    assert_eq!(got, Some((sender.local_address().unwrap(), 1200)));
    assert_eq!(buffer[..1200], [2; 1200]);
}

fn exercise(mut storage: impl Storage) {
    let mut buffer = [9; 12];
    storage.write(0, b"abcdef").unwrap();
    storage.truncate(3).unwrap();
    storage.truncate(30).unwrap();
    storage.write(5, b"xy").unwrap();
    storage.write(1, b"B").unwrap();
    storage.write(11, b"").unwrap();
    storage.flush().unwrap();
    assert_eq!(storage.size().unwrap(), 7);
    assert_eq!(storage.read(1, &mut buffer).unwrap(), 6);
    assert_eq!(buffer[..6], *b"Bc\0\0xy");
    assert_eq!(storage.read(0, &mut buffer[..2]).unwrap(), 2);
    assert_eq!(storage.read(u64::MAX, &mut buffer).unwrap(), 0);
    assert!(storage.write(u64::MAX, b"z").is_err());
}

#[test]
fn memory_behaves_as_a_file_does() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("save");
    assert!(FileStorage::open(&path).is_err());
    exercise(FileStorage::open_or_create(&path).unwrap());
    exercise(MemoryStorage::new(&mut [7; 16]));
    assert_eq!(
        FileStorage::open_or_create(&path).unwrap().size().unwrap(),
        7
    );
    assert!(FileStorage::open(&path).unwrap().write(0, b"z").is_err());
    assert_eq!(MemoryStorage::filled(&mut [7; 2]).bytes(), [7, 7]);
}

#[test]
fn a_tick_is_never_early() {
    let mut clock = SystemClock::start();
    let mut pacer = Pacer::new(100.try_into().unwrap(), clock.now());
    assert!(pacer.wait(&mut clock, &mut SystemClock::start()) >= 1);
    assert!(clock.now() >= Micros::from_millis(10));
    assert!(clock.cycles() >= 10_000_000);
}

fn next_sender(link: &mut UdpLink) -> Option<std::net::SocketAddr> {
    (0..5000).find_map(|_| {
        SystemClock::start().delay_ms(1);
        Some(link.receive(&mut [0; 8]).unwrap()?.0)
    })
}

#[test]
fn a_send_that_the_system_refuses_costs_only_its_datagram() {
    let [mut sender, mut receiver] = [(); 2].map(|()| UdpLink::bind("127.0.0.1:0").unwrap());
    // Another family, and a port that nothing can have.
    for to in ["[::1]:9", "127.0.0.1:0"] {
        sender.send(to.parse().unwrap(), b"lost").unwrap();
        assert!(sender.last_error().is_some());
    }
    sender
        .send(receiver.local_address().unwrap(), b"kept")
        .unwrap();
    assert_eq!(next_sender(&mut receiver), sender.local_address().ok());
}

/// Such a socket is what a host on `[::]` has, but on loopback alone.
#[test]
#[cfg(target_os = "linux")]
fn an_ipv6_socket_knows_an_ipv4_peer_by_its_ipv4_address() {
    let mut host = UdpLink::bind("[::ffff:127.0.0.1]:0").unwrap();
    let mut joiner = UdpLink::bind("127.0.0.1:0").unwrap();
    joiner
        .send(host.local_address().unwrap(), b"hello")
        .unwrap();
    let seen = next_sender(&mut host).unwrap();
    assert_eq!(seen, joiner.local_address().unwrap());
    host.send(seen, b"reply").unwrap();
    assert!(next_sender(&mut joiner).unwrap().is_ipv4());
}
