use crate::game::*;

#[test]
fn jitter_during_a_long_load_does_not_lower_the_send_rate() {
    for seed in 0..20 {
        let mut game = Harness::new(server().build().unwrap(), seed);
        set_link(&mut game, "rtt=150ms,jitter=60ms");
        game.add_client(Client::builder(schema()).manual_loading(true)).unwrap();
        game.run(20 * 60);
        let link = game.server.link_stats(game.clients[0].player().unwrap()).unwrap();
        assert_eq!(link.send_rate_bytes_per_second, Some(384 * 1024), "seed {seed}");
    }
}

#[test]
fn new_code_tables_that_overtake_a_snapshot_do_not_cost_it() {
    for seed in 0..20 {
        let (mut game, _) = start(server(), "rtt=300ms,jitter=200ms", seed);
        let crowd: Vec<_> = (0..40).map(|_| game.server.spawn()).collect();
        let (mut rng, mut seen) =
            (fastrand::Rng::with_seed(seed), std::collections::BTreeSet::new());
        let first = game.server.tick().0;
        for tick in 0..330 {
            let spread = 2 << (tick / 20);
            crowd.iter().for_each(|&it| game.server.set(it, &Health(rng.u32(..spread))).unwrap());
            game.step();
            seen.extend(std::iter::from_fn(|| game.clients[0].poll_snapshot()));
        }
        assert_eq!(seen.range(Tick(first)..Tick(first + 300)).count(), 300, "seed {seed}");
    }
}

#[test]
fn packets_travel_on_while_a_client_is_paused() {
    let (mut game, player) = start(server(), "rtt=200ms", 1);
    game.clients[0].send_message(ORDERED, &Note(1)).unwrap();
    game.step();
    game.pause(0, Duration::from_secs(1));
    game.server.send_message(player, ORDERED, &Note(2)).unwrap();
    game.run(6);
    assert!(game.server.poll_message::<Note>().is_some());
    assert!(game.run_until(Duration::from_secs(2), |game| !game.is_paused(0)));
    assert_eq!(messages::<Note>(&mut game.clients[0]), [Note(2)]);
}

#[test]
fn a_paused_client_learns_why_it_was_sent_away() {
    let (mut game, player) = start(server(), "rtt=200ms", 1);
    game.pause(0, Duration::from_secs(10));
    game.server.kick(player, "idle");
    game.run(11 * 60);
    assert_eq!(game.clients[0].disconnect_reason(), Some(&DisconnectReason::Kicked("idle".into())));
}
