//! Four origins send a relay anything. It never sends one that it does not know more than it got.

#![no_main]

use rubblestep::hal::Micros;
use rubblestep::net::MAX_DATAGRAM;
use rubblestep::net::relay::{Notice, RelayFrame};
use rubblestep_relay::{Origin, Quotas, Switchboard};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut quotas = Quotas::DEFAULT;
    (quotas.rooms, quotas.peers, quotas.per_address, quotas.rate) = (2, 2, 3, 4800);
    let (mut board, mut now, mut rest) = (Switchboard::new(quotas), Micros::ZERO, input);
    let (mut cookies, buffer) = ([[0; 8]; 4], &mut [0; MAX_DATAGRAM]);
    while let [head, len, tail @ ..] = rest {
        let mut bytes;
        (bytes, rest) = tail.split_at(tail.len().min((*len).into()));
        let who = usize::from(head & 3);
        let from = Origin::Udp(([192, 0, 2, 1], who as u16).into());
        // Half of the time the sender returns its real cookie, which no fuzzer could guess.
        if let (Some(RelayFrame::Register(secret, _, room)), 4) =
            (RelayFrame::read(bytes), head & 4)
        {
            bytes = RelayFrame::Register(secret, cookies[who], room)
                .write(buffer)
                .unwrap();
        }
        now = now + Micros(1 << (head >> 3).min(26));
        board.expire(now);
        let (was_known, mut sent) = (board.knows(from), Vec::new());
        board.receive(now, from, bytes, &mut |to, frame| {
            sent.push((to, frame.to_vec()))
        });
        for (to, frame) in &sent {
            assert!(board.knows(*to) || (*to == from && frame.len() < bytes.len()) || was_known);
            match RelayFrame::read(frame).expect("the relay sends only frames") {
                RelayFrame::Notice(_, Notice::Cookie(cookie)) => cookies[who] = cookie,
                RelayFrame::Data(..) => assert!(was_known && *to != from),
                _ => {}
            }
        }
    }
});
