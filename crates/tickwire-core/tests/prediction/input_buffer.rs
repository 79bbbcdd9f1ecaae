use tickwire_core::Tick;
use tickwire_core::prediction::{InputBuffer, InputLog};

use crate::game::{IDLE, Pad, WALK};

const LEAP: Pad = Pad { jump: true, ..WALK };

/// The packet of each tick from `first` on.
fn packets(first: u64, pads: &[Pad]) -> Vec<Vec<u8>> {
    let mut log = InputLog::new(64).unwrap();
    let write = |(tick, pad)| {
        let mut packet = Vec::new();
        log.record(Tick(tick), pad).unwrap();
        log.write(&mut packet);
        packet
    };
    (first..).zip(pads).map(write).collect()
}

#[test]
fn a_starved_tick_repeats_what_is_held_and_not_the_press() {
    let mut buffer = InputBuffer::new().unwrap();
    assert_eq!(buffer.take(Tick(8)), None);
    buffer.receive(&packets(10, &[LEAP])[0], Tick(9));
    let played = [9, 10, 10, 11, 12].map(|tick| buffer.take(Tick(tick)));
    assert_eq!(played, [None, Some(LEAP), Some(LEAP), Some(WALK), Some(WALK)]);
    assert_eq!((buffer.stats().played, buffer.stats().starved), (3, 2));
}

#[test]
fn a_late_press_happens_once_and_its_copies_are_not_late() {
    let (mut buffer, sent) = (InputBuffer::new().unwrap(), packets(10, &[WALK, LEAP, IDLE, IDLE]));
    buffer.receive(&sent[0], Tick(10));
    assert_eq!([10, 11].map(|tick| buffer.take(Tick(tick))), [Some(WALK); 2]);
    buffer.receive(&sent[2], Tick(12));
    assert_eq!(buffer.take(Tick(12)), Some(Pad { jump: true, ..IDLE }));
    buffer.receive(&sent[1], Tick(13));
    buffer.receive(&sent[3], Tick(13));
    assert_eq!(buffer.take(Tick(13)), Some(IDLE));
    let stats = buffer.stats();
    assert_eq!((stats.late, stats.starved, stats.duplicate), (1, 1, 6));
}

#[test]
fn a_tick_far_ahead_is_refused() {
    let mut buffer = InputBuffer::<Pad>::new().unwrap();
    for tick in [164, 1 << 40, u64::MAX - 1] {
        assert!(!buffer.receive(&packets(tick, &[WALK])[0], Tick(100)));
    }
    assert!(buffer.receive(&packets(163, &[WALK])[0], Tick(100)));
    assert_eq!((buffer.stats().refused, buffer.take(Tick(163))), (3, Some(WALK)));
}

#[test]
fn damaged_packets_are_counted_and_leave_the_buffer_working() {
    let (mut rng, mut buffer) = (fastrand::Rng::with_seed(3), InputBuffer::<Pad>::new().unwrap());
    let mut refused = 0;
    for tick in 0..3000 {
        let mut packet = packets(tick, &[WALK, LEAP, IDLE]).remove(2);
        let at = rng.usize(..packet.len());
        packet[at] = rng.u8(..);
        packet.truncate(rng.usize(..2 * packet.len()));
        refused += u64::from(!buffer.receive(&packet, Tick(tick)));
        buffer.take(Tick(tick));
    }
    assert!(refused > 1000 && buffer.stats().refused == refused);
    buffer.receive(&packets(4000, &[WALK, WALK])[1], Tick(4000));
    buffer.take(Tick(4000));
    assert_eq!(buffer.take(Tick(4001)), Some(WALK));
}
