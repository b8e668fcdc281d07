//! Two connections joined in memory, on a virtual clock.

extern crate std;

use std::collections::BTreeSet;
use std::vec;
use std::vec::Vec;

use rubblestep_core::Random;
use rubblestep_hal::Micros;

use super::pipe::RangeSet;
use super::*;

const PARAMS: Params = Params {
    key: Key::new([7; 16]),
    send_rate: 50_000,
    timeout: Micros::from_millis(3000),
};
const ADDRESS: &[u8] = b"here";
const NONCE: u64 = 9;

fn listener() -> Listener {
    Listener::new(&Nonces::new(&PARAMS.key, 1))
}

/// The caller's end and the listener's.
fn connect(params: Params) -> [Connection<u32>; 2] {
    let (mut listener, now) = (listener(), Micros::ZERO);
    let cookie = listener.issue(ADDRESS, NONCE);
    let mut attempt = ConnectAttempt::new(NONCE, now, now);
    attempt.take_cookie(params, cookie, now);
    [
        attempt.offer.unwrap().1,
        listener.accept(params, NONCE, cookie, now),
    ]
}

fn packet(from: &mut Connection<u32>, now: Micros, bytes: &[u8]) -> Option<Vec<u8>> {
    let (out, buffers) = (
        &mut [0; MAX_DATAGRAM],
        [SendBuffer::of(bytes), SendBuffer::default()],
    );
    from.transmit(now, buffers, out)
        .map(|len| out[..len].to_vec())
}

fn deliver(to: &mut Connection<u32>, now: Micros, packet: &[u8], into: &mut [u8]) -> bool {
    to.receive(
        now,
        packet,
        [RecvBuffer::of(into), RecvBuffer::default()],
        &mut |_, _| (),
    )
}

#[test]
fn a_range_set_holds_only_what_was_inserted_and_all_of_its_prefix() {
    for seed in 0..200 {
        let (mut dice, mut set, mut model) =
            (Random::new(seed), RangeSet::default(), BTreeSet::new());
        for _ in 0..40 {
            let start = u64::from(dice.below(200));
            let (end, before) = (start + 1 + u64::from(dice.below(20)), set.end);
            set.insert(start, end);
            model.extend(start..end);
            let edges = set.runs.iter().flat_map(|&(from, to)| [from, to]);
            assert!(
                [set.end]
                    .into_iter()
                    .chain(edges)
                    .is_sorted_by(|a, b| a < b)
            );
            let mut held = (0..set.end).chain(set.runs.iter().flat_map(|it| it.0..it.1));
            assert!(held.all(|at| model.contains(&at)), "seed {seed}");
            assert!(set.end >= before && (start > before || set.end >= end));
        }
    }
}

#[test]
fn a_pipe_arrives_whole_within_the_send_rate_under_any_faults() {
    for seed in 0..60 {
        let (mut dice, mut params) = (Random::new(seed), PARAMS);
        params.send_rate = 2400 << dice.below(6);
        let (loss, jitter) = (dice.below(40), 1 + dice.below(150));
        let sent: Vec<u8> = (0..1 + dice.below(20_000))
            .map(|_| dice.next_u32() as u8)
            .collect();
        let (mut ends, mut arrived) = (connect(params), vec![0; sent.len()]);
        ends[0].send_from(Pipe::First, Some(0));
        ends[1].receive_from(Pipe::First, Some(0));
        let (mut flying, mut log, mut now) = (Vec::new(), Vec::new(), Micros::ZERO);
        while ends[0].acked(Pipe::First) != Some(sent.len() as u64) {
            now = now + Micros::from_millis(10);
            assert!(now < Micros::from_millis(120_000), "seed {seed} is stuck");
            for (from, end) in ends.iter_mut().enumerate() {
                while let Some(packet) = packet(end, now, &sent) {
                    log.extend((from == 0).then_some((now, packet.len())));
                    let copies =
                        u32::from(dice.below(100) >= loss) << u32::from(dice.below(8) == 0);
                    for _ in 0..copies {
                        let due = now + Micros::from_millis(dice.below(jitter).into());
                        flying.push((due, 1 - from, packet.clone()));
                    }
                }
            }
            for (_, to, packet) in flying.extract_if(.., |it| it.0 <= now) {
                deliver(&mut ends[to], now, &packet, &mut arrived);
            }
            let received = ends[1].received(Pipe::First).unwrap();
            assert!(ends[0].acked(Pipe::First) <= Some(received));
            assert_eq!(arrived[..received as usize], sent[..received as usize]);
        }
        for (at, (start, _)) in log.iter().enumerate() {
            let second = log[at..]
                .iter()
                .take_while(|it| it.0 - *start < Micros::SECOND);
            assert!(second.map(|it| it.1).sum::<usize>() <= params.send_rate as usize);
        }
    }
}

#[test]
fn an_altered_replayed_or_reflected_packet_is_dropped() {
    let ([mut caller, mut called], now) = (connect(PARAMS), Micros::SECOND);
    let first = packet(&mut caller, now, &[]).unwrap();
    for bit in 0..8 * first.len() {
        let mut altered = first.clone();
        altered[bit / 8] ^= 1 << (bit % 8);
        assert!(!deliver(&mut called, now, &altered, &mut []));
    }
    assert!(!deliver(&mut caller, now, &first, &mut []));
    assert!(deliver(&mut called, now, &first, &mut []));
    assert!(!deliver(&mut called, now, &first, &mut []));
}

#[test]
fn a_packet_may_be_overtaken_by_63_others_also_where_its_number_wraps() {
    let [mut caller, mut called] = connect(PARAMS);
    let mut late = Vec::new();
    for number in 0..65_563u64 {
        let now = Micros::from_millis(200 * (number + 1));
        let packet = packet(&mut caller, now, &[]).unwrap();
        match number {
            65_498 | 65_499 => late.push(packet),
            _ => assert!(deliver(&mut called, now, &packet, &mut [])),
        }
    }
    let taken = late
        .iter()
        .map(|it| deliver(&mut called, Micros::ZERO, it, &mut []));
    assert!(taken.eq([false, true]));
}

#[test]
fn a_signal_is_taken_once_and_the_pipes_wait_for_its_ack() {
    let ([mut caller, mut called], into) = (connect(PARAMS), &mut [0; 3]);
    caller.send_from(Pipe::First, Some(0));
    called.receive_from(Pipe::First, Some(0));
    caller.signal(5);
    let mut times = (1..).map(|step| Micros::from_millis(50 * step));
    for (now, expected) in times.by_ref().take(2).zip([Some(5), None]) {
        deliver(
            &mut called,
            now,
            &packet(&mut caller, now, b"abc").unwrap(),
            into,
        );
        assert_eq!(
            (called.take_signal(), called.received(Pipe::First)),
            (expected, Some(0))
        );
    }
    let now = times.next().unwrap();
    deliver(
        &mut caller,
        now,
        &packet(&mut called, now, &[]).unwrap(),
        &mut [],
    );
    deliver(
        &mut called,
        now,
        &packet(&mut caller, now, b"abc").unwrap(),
        into,
    );
    assert!(!caller.is_signalling() && into == b"abc");
}

#[test]
fn a_cookie_is_good_once_for_its_address_and_nonce_and_expires() {
    let mut listener = listener();
    let [first, second] = [NONCE, NONCE + 1].map(|nonce| listener.issue(ADDRESS, nonce));
    assert!(listener.is_valid(ADDRESS, NONCE, first));
    assert!(!listener.is_valid(b"there", NONCE, first) && !listener.is_valid(ADDRESS, 0, first));
    listener.accept::<u32>(PARAMS, NONCE, first, Micros::ZERO);
    assert!(!listener.is_valid(ADDRESS, NONCE, first));
    for nonce in 100..163 {
        assert!(listener.is_valid(ADDRESS, NONCE + 1, second));
        let cookie = listener.issue(ADDRESS, nonce);
        listener.accept::<u32>(PARAMS, nonce, cookie, Micros::ZERO);
    }
    assert!(!listener.is_valid(ADDRESS, NONCE + 1, second));
}
