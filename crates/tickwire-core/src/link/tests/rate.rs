use super::*;

#[test]
fn a_clean_link_carries_several_kilobytes_a_tick_from_the_start() {
    let mut pair = Pair::new("rtt=120ms");
    pair.run(50, 5000);
    pair.run(4, 0);
    assert_eq!(pair.client.state_bytes, 50 * 5000);
}

#[test]
fn the_rate_grows_when_the_path_has_room() {
    let mut pair = Pair::new("rtt=80ms");
    pair.run(60, 40_000);
    assert!(pair.throughput(20, 40_000) > 1_900_000.0);
}

#[test]
fn the_rate_backs_off_until_a_narrow_path_has_no_long_queue() {
    let mut pair = Pair::new("rtt=80ms,rate=400kbit,queue=3s");
    pair.run(400, 4000);
    let (mut worst_ms, mut bytes_per_second) = (0, 0.0);
    for _ in 0..100 {
        bytes_per_second += pair.throughput(10, 4000) / 100.0;
        worst_ms = worst_ms.max(pair.rtt_ms());
    }
    assert!(worst_ms < 300, "{worst_ms} ms");
    assert!(bytes_per_second > 50_000.0 * 0.7, "{bytes_per_second} B/s");
}

#[test]
fn the_rate_does_not_collapse_under_random_loss_and_jitter() {
    let mut pair = Pair::new("rtt=160ms,jitter=60ms,loss=30%");
    let bytes_per_second = pair.throughput(1000, 3000);
    assert!(bytes_per_second > 150_000.0 * 0.7 * 0.93, "{bytes_per_second} B/s");
}

#[test]
fn a_path_that_becomes_longer_is_not_taken_for_a_queue_for_long() {
    let mut pair = Pair::new("rtt=40ms");
    pair.run(100, 3000);
    pair.set("rtt=400ms");
    pair.run(150, 3000);
    assert!(pair.throughput(50, 3000) > 145_000.0);
}

#[test]
fn a_budget_caps_the_bytes_sent() {
    let mut pair = Pair::new("rtt=40ms");
    pair.server.link.set_budget(Budget::BytesPerSecond(10_000));
    pair.run(500, 3000);
    let sent_bytes = pair.server.link.stats().sent_bytes;
    assert!((97_000..=101_500).contains(&sent_bytes), "{sent_bytes}");
}

#[test]
fn a_large_message_leaves_state_most_of_a_narrow_budget() {
    let mut pair = Pair::new("rtt=40ms");
    pair.server.link.set_budget(Budget::BytesPerSecond(100_000));
    pair.server.link.queue(postage(Channel::ReliableOrdered), &vec![7; 200_000]).unwrap();
    assert!(pair.throughput(100, 5000) > 70_000.0);
    assert!(pair.client.messages.is_empty());
    pair.run(400, 5000);
    assert_eq!(pair.client.messages.pop().unwrap().1, vec![7; 200_000]);
}

#[test]
fn an_outage_is_probed_gently_and_state_flows_again_at_once() {
    let mut pair = Pair::new("rtt=80ms");
    pair.run(100, 3000);
    pair.server.link.queue(postage(Channel::ReliableOrdered), &vec![7; 500_000]).unwrap();
    pair.set("rtt=80ms,loss=100%");
    pair.run(50, 3000);
    let before = pair.server.link.stats();
    pair.run(450, 3000);
    assert!(before.stalled);
    assert!(pair.server.link.stats().sent_bytes - before.sent_bytes < 9 * 8000);

    pair.set("rtt=80ms");
    pair.run(15, 3000);
    assert!(pair.throughput(10, 3000) > 130_000.0);
}
