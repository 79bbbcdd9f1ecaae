use super::*;

fn packets_of(pair: &mut Pair) -> Vec<Vec<u8>> {
    let mut packets = Vec::new();
    pair.client.transport.poll(pair.now, &mut |event| {
        if let TransportEvent::Packet(_, packet) = event {
            packets.push(packet.to_vec());
        }
    });
    packets
}

#[test]
fn no_mangled_packet_panics_or_takes_unbounded_memory() {
    let mut rng = fastrand::Rng::with_seed(3);
    let mut refused = 0;
    for _ in 0..150 {
        let mut pair = Pair::new("off");
        pair.run(3, 50);
        for channel in [Channel::Sequenced, Channel::ReliableOrdered, Channel::ReliableUnordered] {
            pair.server.link.queue(postage(channel), &vec![9; rng.usize(..700)]).unwrap();
        }
        pair.server.send(40, 40, pair.now);
        let originals = packets_of(&mut pair);
        for _ in 0..100 {
            let mut packet = originals[rng.usize(..originals.len())].clone();
            for _ in 0..rng.usize(1..4) {
                let at = rng.usize(..packet.len().min(24));
                packet[at] = rng.u8(..);
            }
            packet.truncate(if rng.bool() { usize::MAX } else { rng.usize(..=packet.len()) });
            if let Ok(Some(opened)) =
                pair.client.link.open(&packet, pair.now, &mut pair.client.messages)
            {
                pair.client.link.keep(opened.arrival);
            }
            pair.now += TICK;
            pair.client.send(0, 0, pair.now);
        }
        assert!(pair.client.link.held_bytes() <= pair.client.link.limits.reassembly_bytes);
        refused += pair.client.link.stats().malformed_packets;
    }
    assert!(refused > 1000);
}

#[test]
fn an_ack_for_a_packet_that_was_never_sent_changes_nothing() {
    let mut pair = Pair::new("off");
    pair.server.send(100, 100, pair.now);
    let ack_of_packet_nine = [header::ACK, 0, 0, 9, 0];
    let opened = pair.server.link.open(&ack_of_packet_nine, pair.now, &mut pair.server.messages);
    assert!(opened.unwrap().is_none());
    assert_eq!(pair.server.link.poll_outcome(), None);
    assert_eq!(pair.server.link.stats().malformed_packets, 1);
}

#[test]
fn a_message_that_never_ends_is_refused_at_the_limit() {
    let mut pair = Pair::new("off");
    pair.client.link.limits.queue_bytes = 10_000;
    pair.server.link.queue(postage(Channel::ReliableOrdered), &vec![0; 14_000]).unwrap();
    pair.server.send(0, 0, pair.now);
    let packets = packets_of(&mut pair);
    let mut results = packets
        .iter()
        .map(|packet| pair.client.link.open(packet, pair.now, &mut pair.client.messages));
    let error = results.find_map(Result::err).unwrap();
    assert_eq!(error.to_string(), "the data holds a message over the size limit");
}

#[test]
fn the_documented_packet_reads_as_documented() {
    let mut pair = Pair::new("off");
    pair.client.send(0, 0, pair.now);
    let packet =
        [0x4b, 0x07, 0x00, 0x00, 0x00, 0x54, 0x31, 0x9c, 0xff, 0xff, 0x05, b'h', b'i', 0xaa, 0xbb];
    let opened =
        pair.client.link.open(&packet, pair.now, &mut pair.client.messages).unwrap().unwrap();
    assert_eq!(
        opened.clock,
        Some(Clock::Reported(ClockReport { tick: crate::Tick(42), multiplier: 1 }))
    );
    assert_eq!(opened.state, Some(&[0xaa, 0xbb][..]));
    assert_eq!(
        pair.client.messages.pop(),
        Some(((Stream(1), Channel::ReliableOrdered), &b"hi"[..]))
    );
    assert_eq!(pair.client.link.stats().rtt, Some(Duration::ZERO));
}
