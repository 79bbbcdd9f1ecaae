use tickwire_core::link::Budget;
use tickwire_core::replication::{ReplicationOptions, Resend};

use crate::game::*;

/// How often an item that passes between two hands, a few packets apart, shows in both or neither.
fn torn_ticks(is_grouped: bool, resend: Resend, budget: Budget) -> usize {
    let server = builder().replication(ReplicationOptions::default().resend(resend)).budget(budget);
    let mut harness = start(server, "rtt=100ms,jitter=40ms", 1);
    let crowd: Vec<_> = (0..1500).map(|_| harness.server.spawn()).collect();
    let (hands, item) = ([crowd[0], crowd[1499]], crowd[1]);
    if is_grouped {
        harness.server.group(&hands).unwrap();
    }
    harness.server.set(hands[0], &Holding(Some(item))).unwrap();
    settle(&mut harness);
    harness.set_link("rtt=100ms,jitter=40ms,loss=25%".parse().unwrap()).unwrap();
    let mut torn = 0;
    for tick in 0..120 {
        circle(&mut harness.server, &crowd[1..]);
        for (at, hand) in hands.into_iter().enumerate() {
            harness.server.set(hand, &Holding((tick / 5 % 2 == at).then_some(item))).unwrap();
        }
        harness.step();
        let holders =
            hands.iter().filter(|&&hand| harness.clients[0].get(hand) == Some(Holding(Some(item))));
        torn += usize::from(holders.count() != 1);
    }
    torn
}

#[test]
fn an_item_never_shows_in_two_hands_of_a_group() {
    assert!(torn_ticks(false, Resend::UntilAcknowledged, Budget::Unlimited) > 0);
    assert_eq!(torn_ticks(true, Resend::UntilAcknowledged, Budget::Unlimited), 0);
    assert_eq!(torn_ticks(true, Resend::OnLoss, Budget::Unlimited), 0);
    assert_eq!(torn_ticks(true, Resend::UntilAcknowledged, Budget::BytesPerSecond(20_000)), 0);
}
