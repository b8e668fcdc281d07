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
