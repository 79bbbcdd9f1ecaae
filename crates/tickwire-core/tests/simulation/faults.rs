use tickwire_core::Time;
use tickwire_core::link::Direction::{Inbound, Outbound};
use tickwire_core::link::{LinkSimulation, SimulatedLink};

use crate::probe::{delays_ms, link, probe};

#[test]
fn latency_is_half_each_way_and_keeps_order() {
    for direction in [Outbound, Inbound] {
        let arrivals = probe(&mut link("rtt=100ms"), direction, 8, [0, 0, 0, 5]);
        assert_eq!(delays_ms(&arrivals), [50.0; 4]);
        assert!(arrivals.is_sorted_by_key(|arrival| arrival.number));
    }
}

#[test]
fn jitter_spreads_delay_by_half_either_way_never_below_zero_and_reorders() {
    for (spec, least, most) in [("rtt=100ms,jitter=20ms", 40.0, 60.0), ("jitter=20ms", 0.0, 10.0)] {
        let arrivals = probe(&mut link(spec), Outbound, 8, 0..5000);
        let mut delays = delays_ms(&arrivals);
        delays.sort_by(f64::total_cmp);
        assert!(
            (least..least + 0.1).contains(&delays[0])
                && (most - 0.1..=most).contains(&delays[4999])
        );
        assert!(!arrivals.is_sorted_by_key(|arrival| arrival.number));
    }
}

#[test]
fn loss_has_the_set_share_in_each_direction_and_bursts_the_set_length() {
    for (spec, share, run) in
        [("loss=5%", 0.05, 1.05), ("loss=5%,burst=4", 0.05, 4.0), ("loss=80%,burst=2", 0.8, 5.0)]
    {
        for direction in [Outbound, Inbound] {
            let arrivals = probe(&mut link(spec), direction, 8, 0..50_000);
            let lost = (50_000 - arrivals.len()) as f64;
            let runs =
                arrivals.windows(2).filter(|pair| pair[1].number > pair[0].number + 1).count();
            assert!((lost / 50_000.0 - share).abs() < 0.007, "{spec}: {lost} lost");
            assert!((lost / runs as f64 / run - 1.0).abs() < 0.1, "{spec}: {lost} in {runs} runs");
        }
    }
    assert_eq!(probe(&mut link("loss=100%,burst=5"), Outbound, 8, 0..1000), []);
}

#[test]
fn duplication_delivers_the_set_share_twice() {
    let count = probe(&mut link("duplicate=10%"), Outbound, 8, 0..10_000).len();
    assert!((10_900..11_100).contains(&count), "{count}");
}

#[test]
fn a_cap_spaces_packets_out_and_drops_what_its_queue_cannot_hold() {
    // With its IP and UDP headers each packet is 8,000 bits.
    let arrivals =
        probe(&mut link("rate=800kbit,queue=30ms"), Outbound, 972, [0, 0, 0, 0, 0, 0, 100]);
    assert_eq!(delays_ms(&arrivals), [10.0, 20.0, 30.0, 40.0, 10.0]);
}

#[test]
fn up_is_toward_the_server_whichever_end_simulates() {
    let simulation: LinkSimulation = "up.delay=70ms,down.delay=5ms".parse().unwrap();
    for (mut link, up, down) in [
        (SimulatedLink::new(1), Outbound, Inbound),
        (SimulatedLink::on_server(1), Inbound, Outbound),
    ] {
        link.set(simulation.clone()).unwrap();
        assert_eq!(delays_ms(&probe(&mut link, up, 8, [0])), [70.0]);
        assert_eq!(delays_ms(&probe(&mut link, down, 8, [0])), [5.0]);
    }
}

#[test]
fn a_change_applies_to_later_packets_only() {
    let mut link = link("rtt=200ms");
    link.push(Outbound, Time::ZERO, b"old");
    link.set(LinkSimulation::OFF).unwrap();
    assert!(!link.is_idle());
    link.push(Outbound, Time::ZERO, b"new");
    assert_eq!(link.pop(Outbound, Time::ZERO), Some(&b"new"[..]));
    assert_eq!(link.pop(Outbound, Time::from_millis(99)), None);
    assert_eq!(link.pop(Outbound, Time::from_millis(100)), Some(&b"old"[..]));
    assert!(link.is_idle());
}

#[test]
fn a_seed_picks_the_faults() {
    let run = |seed| {
        let mut link = SimulatedLink::new(seed);
        link.set("awful".parse().unwrap()).unwrap();
        probe(&mut link, Inbound, 100, (0..300).map(|n| n * 10))
    };
    assert_eq!(run(5), run(5));
    assert_ne!(run(5), run(6));
}

#[test]
fn a_link_holds_a_bounded_amount() {
    assert_eq!(probe(&mut link("rtt=5s"), Outbound, 8, vec![0; 20_000]).len(), 16_384);
    assert_eq!(probe(&mut link("rtt=5s"), Outbound, 1 << 16, vec![0; 300]).len(), 256);
}
