use tickwire_core::Time;
use tickwire_core::link::Direction;
use tickwire_core::transport::{InProcess, Transport, TransportEvent};

#[test]
fn steady_packets_allocate_nothing_in_process_or_on_a_simulated_link() {
    let mut server = InProcess::new();
    let mut client = server.connector().connect();
    let mut link = crate::probe::link("rtt=100ms,rate=10mbit");
    let mut peer = None;
    server.poll(Time::ZERO, &mut |event| {
        if let TransportEvent::Connected(connected) = event {
            peer = Some(connected);
        }
    });

    let mut arrived = 0;
    let mut run = |ticks: std::ops::Range<u64>| {
        for now in ticks.map(|tick| Time::from_millis(tick * 20)) {
            assert!((0..20).all(|_| server.send(peer.unwrap(), 1000, now)));
            client.poll(now, &mut |event| {
                if let TransportEvent::Packet(_, packet) = event {
                    link.push(Direction::Inbound, now, packet);
                }
            });
            while link.pop(Direction::Inbound, now).is_some() {
                arrived += 1;
            }
        }
    };
    run(0..100);
    assert_eq!(allocation_counter::measure(|| run(100..1500)).count_total, 0);
    assert!(arrived > 29_000);
}
