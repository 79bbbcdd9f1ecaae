use std::time::Duration;

use tickwire_core::harness::Harness;
use tickwire_core::{Channel, Recipients};

use crate::game::*;

/// How far the predicted tick is ahead of the tick that the server is stepping.
fn lead(harness: &Harness) -> f64 {
    harness.clients[0].clock().unwrap().predicted_tick() - harness.server.tick().0 as f64
}

fn busy_step(harness: &mut Harness) {
    let tick = harness.server.tick().0 as u32;
    harness.server.send_message(Recipients::All, Channel::Unreliable, &Count(tick)).unwrap();
    harness.step();
}

#[test]
fn the_round_trip_is_none_until_measured_and_then_true_at_any_tick_rate() {
    for hz in [20, 30, 60, 144] {
        let mut harness = start(server().tick_rate(hz), "rtt=100ms");
        harness.add_client(tickwire_core::Client::builder(schema())).unwrap();
        assert_eq!(harness.clients[0].link_stats().unwrap().rtt, None);
        harness.run_for(seconds(5));
        let player = harness.clients[0].player().unwrap();
        for link in [harness.server.link_stats(player), harness.clients[0].link_stats()] {
            let rtt_ms = link.unwrap().rtt.unwrap().as_secs_f64() * 1000.0;
            assert!((99.9..101.5).contains(&rtt_ms), "{rtt_ms} ms at {hz} Hz");
        }
    }
}

#[test]
fn the_lead_follows_the_round_trip_and_its_deviation() {
    let leads = ["rtt=40ms", "rtt=400ms", "rtt=400ms,jitter=160ms"].map(|link| {
        let (mut harness, _) = joined(link);
        (0..500).for_each(|_| busy_step(&mut harness));
        lead(&harness)
    });
    assert!((2.9..3.3).contains(&leads[0]), "{leads:?}");
    assert!((11.9..12.3).contains(&leads[1]), "{leads:?}");
    assert!((14.0..22.0).contains(&leads[2]), "{leads:?}");
}

#[test]
fn a_small_error_is_slewed() {
    let (mut harness, _) = joined("rtt=100ms");
    harness.run(200);
    harness.set_link("rtt=220ms".parse().unwrap()).unwrap();
    let mut before = harness.clients[0].clock().unwrap().clone();
    for _ in 0..600 {
        busy_step(&mut harness);
        let clock = harness.clients[0].clock().unwrap().clone();
        assert!((clock.predicted_tick() - before.predicted_tick() - 1.0).abs() < 0.051);
        assert!((clock.drawn_tick() - before.drawn_tick() - 1.0).abs() < 0.051);
        before = clock;
    }
    assert!((lead(&harness) - 7.5).abs() < 0.5, "{}", lead(&harness));
}

#[test]
fn a_client_is_in_step_at_once_after_its_own_pause() {
    let (mut harness, _) = joined("off");
    harness.run(100);
    let before = lead(&harness);
    harness.pause(0, seconds(10));
    (0..505).for_each(|_| busy_step(&mut harness));
    assert!((lead(&harness) - before).abs() < 1.0, "{before} then {}", lead(&harness));
}

#[test]
fn the_clock_snaps_after_the_server_was_paused() {
    let (mut harness, _) = joined("rtt=80ms");
    harness.run(100);
    let (before, mut now) = (lead(&harness), harness.now());
    for tick in 0..300 {
        let is_paused = tick < 250;
        harness.clients[0].send(now);
        if !is_paused {
            harness.server.send(now);
        }
        harness.clients[0].receive(now);
        now += Duration::from_millis(20);
        if !is_paused {
            harness.server.receive(now);
        }
        harness.clients[0].receive(now);
    }
    assert!(harness.clients[0].clock().unwrap().snaps() > 0);
    assert!((lead(&harness) - before).abs() < 3.0, "{before} then {}", lead(&harness));
}

#[test]
fn clients_stay_in_step_with_a_server_that_slows_its_ticks() {
    let (mut harness, _) = joined("rtt=80ms");
    for (multiplier, expected_lead) in [(4, 2.5), (1, 4.0)] {
        harness.server.set_tick_multiplier(multiplier);
        (0..200).for_each(|_| busy_step(&mut harness));
        assert_eq!(harness.clients[0].clock().unwrap().tick_multiplier(), multiplier);
        assert!((lead(&harness) - expected_lead).abs() < 0.5, "{}", lead(&harness));
    }
}

#[test]
fn on_a_bad_link_the_delay_is_at_most_five_ticks_and_rarely_runs_dry() {
    let mut harness = start(server().tick_rate(60), "rtt=150ms,jitter=30ms,loss=10%");
    harness.join();
    let (mut newest, mut dry_frames) = (0, 0);
    for frame in 0..6000 {
        busy_step(&mut harness);
        newest = client_counts(&mut harness.clients[0]).into_iter().fold(newest, u32::max);
        let clock = harness.clients[0].clock().unwrap();
        if frame >= 60 {
            assert!(clock.interpolation_delay_ticks() <= 5.0, "{clock:?}");
            dry_frames += u32::from(clock.drawn_tick() > f64::from(newest));
        }
    }
    assert!(dry_frames < 60, "{dry_frames} of 6,000 frames");
}
