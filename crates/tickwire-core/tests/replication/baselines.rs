//! Baselines that the client has yet to acknowledge.

use tickwire_core::harness::Harness;
use tickwire_core::replication::{BaselineMode, ReplicationOptions, ReplicationStats};
use tickwire_core::{Entity, PlayerId, ServerBuilder, Tick};

use crate::game::*;

/// One player, and entities that wander.
struct Match {
    harness: Harness,
    player: PlayerId,
    entities: Vec<Entity>,
    speeds: Vec<f32>,
    /// The chance that an entity stands still for a tick.
    rest_chance: f32,
    rng: fastrand::Rng,
    /// How many ticks the client has had the first entity's state for.
    ticks_known: u64,
}

impl Match {
    fn new(mode: Option<BaselineMode>, link: &str, count: usize) -> Self {
        let options = mode.into_iter().fold(ReplicationOptions::default(), |it, m| it.baselines(m));
        Self::with(builder().replication(options), link, count)
    }

    fn with(server: ServerBuilder, link: &str, count: usize) -> Self {
        let mut harness = start(server, link, 1);
        let entities = (0..count).map(|_| spawn_at(&mut harness.server, 0.0, 0.0)).collect();
        let (player, rng) = (harness.clients[0].player().unwrap(), fastrand::Rng::with_seed(1));
        let speeds = vec![0.0; count];
        Self { harness, player, entities, speeds, rest_chance: 0.0, rng, ticks_known: 0 }
    }

    /// Plays, checks every value that the client confirms, and gives the bits sent.
    fn run(&mut self, ticks: u64) -> u64 {
        let steps = (0..ticks).map(|_| {
            let bits = cost_bits(&mut self.harness, 1, |server| {
                for (&entity, speed) in self.entities.iter().zip(&mut self.speeds) {
                    if self.rng.f32() < self.rest_chance {
                        continue;
                    }
                    *speed += (self.rng.f32() - 0.5) * 0.1;
                    let Position { x, y } = server.get(entity).unwrap();
                    server.set(entity, &Position { x: x + *speed, y: y - *speed }).unwrap();
                }
            });
            let Harness { server, clients, .. } = &mut self.harness;
            while let Some(tick) = clients[0].poll_snapshot() {
                for &entity in
                    self.entities.iter().filter(|&&it| clients[0].is_confirmed_at(it, tick))
                {
                    let truth = server.get_at::<Position>(entity, tick);
                    assert_eq!(clients[0].get_at(entity, tick), truth, "on tick {tick}");
                    self.ticks_known += u64::from(entity == self.entities[0]);
                }
            }
            bits
        });
        steps.sum()
    }

    fn set_link(&mut self, link: &str) {
        self.harness.set_link(link.parse().unwrap()).unwrap();
    }

    fn stats(&self) -> ReplicationStats {
        self.harness.server.replication_stats(self.player).unwrap()
    }

    fn confirmed(&self, entity: Entity) -> Tick {
        self.harness.clients[0].confirmed_tick(entity).unwrap()
    }

    /// Loses one snapshot, and gives the most ticks that each entity then stood still for.
    fn standstills_after_a_loss<const N: usize>(&mut self, entities: [Entity; N]) -> [u64; N] {
        let age = |it: &Self, entity| it.harness.server.tick().0 - it.confirmed(entity).0;
        let (usual, mut most) = (age(self, entities[0]), [0; N]);
        self.set_link("rtt=200ms,down.loss=100%");
        self.run(1);
        self.set_link("rtt=200ms");
        for _ in 0..30 {
            self.run(1);
            most = std::array::from_fn(|at| most[at].max(age(self, entities[at]) - usual));
        }
        most
    }
}

#[test]
fn a_clean_link_takes_a_third_fewer_bits_than_with_acknowledged_baselines() {
    let [chosen, two_back, acknowledged] =
        [None, Some(BaselineMode::TwoBack), Some(BaselineMode::Acknowledged)].map(|mode| {
            let mut game = Match::new(mode, "rtt=100ms", 50);
            game.run(300);
            assert_eq!(game.stats().baseline_mode, mode.unwrap_or(BaselineMode::OneBack));
            game.run(300)
        });
    assert!(chosen * 3 < acknowledged * 2, "{chosen} against {acknowledged}");
    assert!(chosen < two_back && two_back < acknowledged, "{two_back}");
}

#[test]
fn the_mode_follows_the_link_down_and_up_again_without_flapping() {
    let mut game = Match::new(None, "rtt=100ms", 10);
    for (link, ticks, mode) in [
        ("rtt=100ms", 100, BaselineMode::OneBack),
        ("rtt=100ms,loss=1%", 2000, BaselineMode::TwoBack),
        ("rtt=100ms,loss=4%,burst=4", 2000, BaselineMode::Acknowledged),
        ("rtt=100ms", 7000, BaselineMode::OneBack),
    ] {
        game.set_link(link);
        game.run(ticks);
        assert_eq!(game.stats().baseline_mode, mode, "on {link}");
    }
    assert_eq!(game.stats().baseline_switches, 5);
}

/// A snapshot with a quick ack behind it has no record of what stopped just before it. With the
/// next acks lost, it is then the baseline two back.
#[test]
fn an_entity_that_stops_and_goes_is_read_right_two_back_when_acks_come_and_go() {
    let options = ReplicationOptions::default().baselines(BaselineMode::TwoBack);
    let server = builder().ticks_per_snapshot(2).replication(options);
    let mut game = Match::with(server, "up.loss=75%", 20);
    game.rest_chance = 0.7;
    game.run(1000);
    assert!(game.ticks_known > 490, "{}", game.ticks_known);
}

#[test]
fn a_long_round_trip_is_not_trusted_at_first() {
    let mut game = Match::new(None, "rtt=600ms", 10);
    game.run(300);
    assert_eq!(game.stats().baseline_mode, BaselineMode::Acknowledged);
}

#[test]
fn a_loss_stops_the_world_one_back_and_only_thins_it_two_back() {
    let cost = |mode| {
        let mut game = Match::new(Some(mode), "rtt=200ms", 10);
        game.run(200);
        let [standstill] = game.standstills_after_a_loss([game.entities[0]]);
        (standstill, game.stats().snapshots_lost, game.stats().snapshots_orphaned)
    };
    // The round trip is six snapshots.
    let modes = [BaselineMode::OneBack, BaselineMode::TwoBack, BaselineMode::Acknowledged];
    assert_eq!(modes.map(cost), [(6, 1, 5), (1, 1, 2), (1, 1, 0)]);
}

#[test]
fn what_a_player_owns_and_its_group_never_wait_for_a_lost_baseline() {
    // The larger world takes several packets, and the player's entities are in the last.
    for count in [20, 2000] {
        let mut game = Match::new(Some(BaselineMode::OneBack), "rtt=200ms", count);
        let [other, .., car, pawn] = game.entities[..] else { unreachable!() };
        let server = &mut game.harness.server;
        let still = spawn_at(server, 1.0, 1.0);
        [pawn, still].into_iter().for_each(|it| server.set_owner(it, Some(game.player)).unwrap());
        server.group(&[pawn, car]).unwrap();
        game.run(200);
        assert_eq!(game.standstills_after_a_loss([other, pawn, car, still]), [6, 1, 1, 1]);
    }
}

#[test]
fn a_packet_that_overtakes_its_baseline_waits_for_it() {
    let mut game = Match::new(Some(BaselineMode::OneBack), "rtt=200ms,jitter=100ms", 10);
    game.run(100);
    let known_before = game.ticks_known;
    game.run(1000);
    assert!(game.ticks_known - known_before >= 997, "{}", game.ticks_known - known_before);
}

#[test]
fn a_packet_that_waits_in_vain_is_not_counted_as_lost_or_sent_again() {
    let mut game = Match::new(Some(BaselineMode::OneBack), "rtt=200ms,down.loss=3%", 10);
    game.run(3000);
    let (stats, link) = (game.stats(), game.harness.server.link_stats(game.player).unwrap());
    assert!((70..110).contains(&stats.snapshots_lost), "{stats:?}");
    assert!(stats.snapshots_orphaned > 4 * stats.snapshots_lost, "{stats:?}");
    assert!(link.recent_outbound_loss.unwrap() < 0.06, "{link:?}");
    assert!(game.harness.clients[0].warnings().iter().next().is_none());
}

#[test]
fn a_player_who_owns_much_of_what_moves_pays_no_more_than_with_acknowledged_baselines() {
    for (link, count) in [("rtt=50ms", 6), ("rtt=200ms", 2)] {
        let [chosen, acknowledged] = [None, Some(BaselineMode::Acknowledged)].map(|mode| {
            let mut game = Match::new(mode, link, count);
            game.harness.server.set_owner(game.entities[0], Some(game.player)).unwrap();
            game.run(600)
        });
        assert_eq!(chosen, acknowledged, "on {link}");
    }
}
