use super::*;

#[test]
fn each_token_comes_back_once_and_is_acked_only_if_its_payload_was_kept() {
    let mut pair = Pair::new("rtt=120ms,jitter=80ms,loss=30%,duplicate=10%");
    pair.run(600, 2500);
    pair.run(200, 0);

    let mut settled: Vec<u64> = pair
        .server
        .outcomes
        .iter()
        .map(|outcome| match outcome {
            Outcome::State(token, _) | Outcome::Delivered(_, token) => *token,
        })
        .collect();
    settled.sort_unstable();
    assert_eq!(settled, (0..pair.server.next_token).collect::<Vec<_>>());
    let mut kept = pair.client.states.clone();
    kept.sort_unstable();
    assert!(kept.is_sorted_by(|a, b| a < b), "a repeat was handed on");
    let acked = pair.server.acked();
    assert!(acked.iter().all(|token| kept.binary_search(token).is_ok()));
    assert!(acked.len() * 100 > kept.len() * 90, "{} of {} acked", acked.len(), kept.len());
}

#[test]
fn a_payload_that_was_dropped_undecoded_is_never_acknowledged() {
    let mut pair = Pair::new("rtt=80ms");
    for round in 0..40 {
        pair.client.keeps_state = round % 2 == 0;
        pair.run(3, 100);
    }
    pair.run(100, 0);
    assert_eq!(pair.client.states.len(), 58);
    let mut acked = pair.server.acked();
    acked.sort_unstable();
    assert_eq!(acked, pair.client.states);
    assert_eq!(pair.server.outcomes.len(), 120);
}

#[test]
fn a_message_beside_a_dropped_payload_still_arrives_once() {
    let mut pair = Pair::new("rtt=80ms");
    pair.client.keeps_state = false;
    pair.server.link.queue(postage(Channel::ReliableOrdered), b"once").unwrap();
    pair.run(20, 100);
    pair.run(50, 0);
    assert!(pair.server.link.is_drained());
    assert_eq!(pair.client.messages.len(), 1);
}

#[test]
fn a_client_at_five_frames_a_second_acknowledges_every_packet() {
    let mut pair = Pair::new("rtt=80ms");
    pair.client_every_ticks = 10;
    pair.payload_bytes = 100;
    pair.run(300, 2000);
    assert!((80..=100).contains(&pair.rtt_ms()), "{}", pair.rtt_ms());
    pair.run(50, 0);
    assert_eq!(pair.server.next_token, 6000);
    assert_eq!(pair.server.acked().len(), 6000);
}

#[test]
fn a_steady_tick_is_one_packet_with_at_most_four_bytes_of_header() {
    let mut pair = Pair::new("rtt=120ms");
    pair.run(200, 300);
    let before = pair.server.link.stats();
    pair.run(500, 300);
    let after = pair.server.link.stats();
    assert_eq!(after.sent_packets - before.sent_packets, 500);
    assert!(after.sent_bytes - before.sent_bytes <= 500 * 304);
}

#[test]
fn messages_share_the_packet_of_a_tick_that_fits_one() {
    let mut pair = Pair::new("rtt=40ms");
    for _ in 0..100 {
        pair.server.link.queue(postage(Channel::ReliableOrdered), &[1; 50]).unwrap();
        pair.server.link.queue(postage(Channel::Unreliable), &[2; 50]).unwrap();
        pair.run(1, 900);
    }
    assert_eq!(pair.server.link.stats().sent_packets, 100);
    pair.run(5, 0);
    assert_eq!(pair.client.messages.len(), 200);
}

#[test]
fn packet_numbers_wrap_while_every_channel_is_idle() {
    let channels = [Channel::Sequenced, Channel::ReliableOrdered, Channel::ReliableUnordered];
    let mut pair = Pair::new("rtt=40ms");
    pair.server.link.set_budget(Budget::Unlimited);
    pair.payload_bytes = 8;
    for round in 1..=4 {
        channels
            .iter()
            .for_each(|&channel| pair.server.link.queue(postage(channel), b"hi").unwrap());
        // A little over half of the 16-bit space each time.
        pair.run(67, 500 * 8);
        assert_eq!(pair.client.messages.len(), 3 * round);
    }
    pair.run(10, 0);
    assert_eq!(pair.server.acked().len(), 4 * 67 * 500);
    assert_eq!(pair.client.link.arrivals.missing, 0);
}

#[test]
fn a_link_recovers_from_losing_more_packets_than_sixteen_bits_count() {
    let mut pair = Pair::new("off");
    pair.server.link.set_budget(Budget::Unlimited);
    pair.payload_bytes = 8;
    pair.run(5, 8);
    pair.set("loss=100%");
    pair.run(20, 4000 * 8);
    pair.set("off");
    pair.run(30, 8);
    pair.run(1, 0);
    assert_eq!(pair.server.acked().last(), pair.client.states.last());
    assert_eq!(pair.client.states.last(), Some(&(pair.server.next_token - 1)));
    assert_eq!(pair.client.link.arrivals.missing, 80_000);
}

#[test]
fn reordering_is_not_counted_as_loss() {
    let mut pair = Pair::new("rtt=200ms,jitter=120ms");
    pair.run(1000, 100);
    assert!(!pair.client.states.is_sorted());
    assert!(pair.client.link.arrivals.expected > 950);
    assert_eq!(pair.client.link.arrivals.missing, 0);
}

#[test]
fn a_short_number_is_never_misread_however_the_pace_and_the_delay_change() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut pair = Pair::new("off");
    pair.server.link.set_budget(Budget::Unlimited);
    pair.payload_bytes = 8;
    for _ in 0..40 {
        let links = ["off", "rtt=5000ms,jitter=5000ms,duplicate=20%", "loss=30%", "down.loss=100%"];
        pair.set(rng.choice(links).unwrap());
        pair.run(rng.u64(1..600), 8 * rng.usize(1..3));
        pair.run(rng.u64(..3), 8 * rng.usize(..700));
    }
    pair.set("off");
    pair.run(600, 8);
    let mut kept = pair.client.states.clone();
    kept.sort_unstable();
    assert!(kept.is_sorted_by(|a, b| a < b), "a repeat was handed on");
    assert!(pair.server.acked().iter().all(|token| kept.binary_search(token).is_ok()));
    assert!(pair.client.link.arrivals.end <= pair.server.link.flight.next_sequence());
    let before = pair.server.link.stats().sent_bytes;
    pair.run(100, 8);
    assert!(pair.server.link.stats().sent_bytes - before <= 100 * 12, "headers stayed long");
}
