use tickwire_core::Tick;
use tickwire_core::prediction::{InputBuffer, InputLog, Redundancy};

use crate::game::{IDLE, Pad, WALK};

fn pad(tick: u64) -> Pad {
    Pad { walk: (tick % 100) as i8, jump: tick.is_multiple_of(3), fire: false }
}

fn log_of(ticks: std::ops::Range<u64>, capacity: usize) -> InputLog<Pad> {
    let mut log = InputLog::new(capacity).unwrap();
    ticks.for_each(|tick| assert!(log.record(Tick(tick), &pad(tick)).unwrap()));
    log
}

/// How many of 200 ticks the server plays wrongly when `run` packets in a row are lost.
fn wrong_ticks(redundancy: usize, run: u64) -> usize {
    let (mut log, mut buffer) = (log_of(0..0, 256), InputBuffer::<Pad>::new().unwrap());
    log.set_redundancy(Redundancy::Fixed(redundancy));
    let mut packet = Vec::new();
    let is_wrong = |tick: &u64| {
        log.record(Tick(*tick), &pad(*tick)).unwrap();
        log.write(&mut packet);
        let played = Tick(*tick) - 20;
        if !(100..100 + run).contains(tick) {
            assert!(buffer.receive(&packet, played));
        }
        *tick >= 20 && buffer.take(played) != Some(pad(played.0))
    };
    (0..200).filter(is_wrong).count()
}

#[test]
fn a_run_of_losses_as_long_as_the_redundancy_changes_nothing() {
    for redundancy in [4, 8, 13] {
        assert_eq!(wrong_ticks(redundancy, redundancy as u64), 0);
        assert_eq!(wrong_ticks(redundancy, redundancy as u64 + 1), 1);
    }
}

#[test]
fn redundancy_has_a_floor_and_rises_with_loss() {
    let mut log = log_of(0..0, 8);
    let by_loss = [0.0, f32::NAN, 0.01, 0.1, 0.3, 1.0].map(|loss| {
        log.set_loss(loss);
        log.redundancy()
    });
    assert_eq!(by_loss, [4, 4, 4, 7, 13, 32]);
    log.set_redundancy(Redundancy::Fixed(0));
    assert_eq!(log.redundancy(), 4);
}

#[test]
fn eight_unchanged_inputs_add_at_most_two_bytes() {
    let (mut log, mut packet) = (log_of(0..0, 64), Vec::new());
    log.set_redundancy(Redundancy::Fixed(8));
    let sizes = [1000, 1001, 1002, 1003, 1004, 1005, 1006, 1007, 1008].map(|tick| {
        log.record(Tick(tick), &WALK).unwrap();
        log.write(&mut packet);
        packet.len()
    });
    assert!((1..=2).contains(&(sizes[8] - sizes[0])), "{sizes:?}");
}

#[test]
fn only_an_acknowledgement_trims_and_a_stale_one_is_ignored() {
    let mut log = log_of(0..300, 512);
    assert_eq!((log.len(), log.acknowledged(), log.get(Tick(0))), (300, None, Some(pad(0))));
    log.acknowledge(Tick(249));
    log.acknowledge(Tick(7));
    assert_eq!((log.len(), log.acknowledged()), (50, Some(Tick(249))));
    assert_eq!((log.get(Tick(249)), log.get(Tick(250))), (None, Some(pad(250))));
}

#[test]
fn a_full_log_forgets_the_oldest_and_counts_it() {
    let log = log_of(0..10, 8);
    assert_eq!((log.len(), log.capacity(), log.overflow_count()), (8, 8, 2));
    assert_eq!((log.get(Tick(1)), log.get(Tick(2))), (None, Some(pad(2))));
}

#[test]
fn a_tick_is_recorded_once_until_the_log_is_cleared() {
    let (mut log, mut packet) = (log_of(5..10, 8), vec![1]);
    assert!(!log.record(Tick(9), &IDLE).unwrap());
    assert_eq!(log.get(Tick(9)), Some(pad(9)));
    log.acknowledge(Tick(6));
    log.clear();
    log.write(&mut packet);
    assert_eq!((log.newest(), log.acknowledged(), log.len(), packet.len()), (None, None, 0, 0));
    assert!(log.record(Tick(1), &IDLE).unwrap());
}
