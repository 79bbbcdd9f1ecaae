use std::collections::BTreeSet;

use tickwire_core::harness::Harness;
use tickwire_core::link::Budget;
use tickwire_core::replication::{ReplicationOptions, Resend, View, Visibility, WorldError};
use tickwire_core::{Change, Channel, Entity, PlayerId, Replicate, Schema, Server};

use crate::game::{Holding, Inventory, Stunned, builder, changes, circle, settle, spawn_at, start};

fn spawn_under(server: &mut Server, parent: Entity) -> Entity {
    let child = server.spawn();
    server.set_parent(child, Some(parent)).unwrap();
    child
}

fn sees<const N: usize>(game: &mut Harness, client: usize, entities: [Entity; N]) -> [bool; N] {
    settle(game);
    entities.map(|entity| game.clients[client].contains(entity))
}

#[test]
fn a_client_reads_the_hierarchy_and_hears_of_its_changes() {
    let mut game = start(builder(), "rtt=60ms", 1);
    let [hat, rider, horse, cart] = [(); 4].map(|()| game.server.spawn());
    game.server.set_parent(hat, Some(rider)).unwrap();
    game.server.set_parent(rider, Some(horse)).unwrap();
    settle(&mut game);
    assert_eq!(changes(&mut game.clients[0]), [horse, rider, hat, cart].map(Change::Spawned));
    assert!(game.clients[0].children(horse).eq([rider]) && game.server.children(horse).eq([rider]));

    game.server.set(rider, &Stunned).unwrap();
    settle(&mut game);
    changes(&mut game.clients[0]);
    game.server.set_parent(rider, Some(cart)).unwrap();
    settle(&mut game);
    assert_eq!(changes(&mut game.clients[0]), [Change::ParentChanged(rider)]);
    assert_eq!(game.clients[0].children(horse).count(), 0);

    game.server.despawn(cart);
    assert!(game.server.entities().eq([horse]));
    settle(&mut game);
    assert_eq!(changes(&mut game.clients[0]), [hat, rider, cart].map(Change::Despawned));
}

#[test]
fn cycles_and_excessive_depth_are_refused() {
    let server = &mut builder().build().unwrap();
    let mut line = vec![server.spawn()];
    (0..32).for_each(|at| line.push(spawn_under(server, line[at])));
    let [extra, gone] = [server.spawn(), server.spawn()];
    server.despawn(gone);
    assert_eq!(server.set_parent(extra, Some(extra)), Err(WorldError::Cycle(extra)));
    assert_eq!(server.set_parent(line[1], Some(line[5])), Err(WorldError::Cycle(line[1])));
    assert_eq!(server.set_parent(extra, Some(line[32])), Err(WorldError::TooDeep(extra)));
    assert_eq!(server.set_parent(line[0], Some(extra)), Err(WorldError::TooDeep(line[0])));
    assert_eq!(server.set_parent(extra, Some(gone)), Err(WorldError::NoSuchEntity(gone)));
    assert_eq!([line[0], line[1], extra].map(|it| server.parent(it)), [None, Some(line[0]), None]);
}

#[test]
fn the_deepest_hierarchy_arrives_whole() {
    let mut game = start(builder(), "rtt=60ms", 1);
    let root = game.server.spawn();
    (0..32).fold(root, |parent, _| spawn_under(&mut game.server, parent));
    settle(&mut game);
    assert_eq!(game.clients[0].entities().count(), 33);
}

#[test]
fn a_child_is_seen_only_with_its_parent() {
    let mut game = start(builder(), "rtt=60ms", 2);
    let (spy, enemy) = (PlayerId(1), PlayerId(2));
    let avatar = spawn_at(&mut game.server, 0.0, 0.0);
    let [weapon, map] = [(); 2].map(|()| spawn_under(&mut game.server, avatar));
    let scope = spawn_under(&mut game.server, weapon);
    let all = [avatar, weapon, scope, map];
    game.server.set_owner(avatar, Some(spy)).unwrap();
    game.server.set_visibility(avatar, Visibility::NEARBY).unwrap();
    game.server.set_visibility(map, Visibility::team(1)).unwrap();
    game.server.reveal(enemy, weapon);
    assert_eq!(sees(&mut game, 0, all), [true, true, true, false]);
    assert_eq!(sees(&mut game, 1, all), [false; 4]);

    game.server.set_team(enemy, Some(1));
    assert_eq!(sees(&mut game, 1, all), [false; 4]);
    game.server.set_view(enemy, View::new([5.0, 0.0], 10.0));
    assert_eq!(sees(&mut game, 1, all), [true; 4]);
    changes(&mut game.clients[1]);
    game.server.set_position(avatar, [50.0, 0.0]).unwrap();
    assert_eq!(sees(&mut game, 1, all), [false; 4]);
    assert!(changes(&mut game.clients[1]).iter().all(|it| matches!(it, Change::Hidden(_))));

    game.server.set_parent(weapon, None).unwrap();
    assert_eq!(sees(&mut game, 1, all), [false, true, true, false]);
    game.server.set_parent(weapon, Some(avatar)).unwrap();
    assert_eq!(sees(&mut game, 1, all), [false; 4]);
}

#[test]
fn the_owner_of_a_child_sees_its_ancestors() {
    let mut game = start(builder(), "rtt=60ms", 1);
    let ship = game.server.spawn();
    let [cabin, mast] = [(); 2].map(|()| spawn_under(&mut game.server, ship));
    let guest = spawn_under(&mut game.server, cabin);
    game.server.set_visibility(ship, Visibility::OWNER).unwrap();
    for leave in [
        |server: &mut Server, guest| server.set_owner(guest, None).unwrap(),
        |server: &mut Server, guest| server.set_parent(guest, None).unwrap(),
        |server: &mut Server, guest| assert!(server.despawn(guest)),
    ] {
        game.server.set_owner(guest, Some(PlayerId(1))).unwrap();
        game.server.set_parent(guest, Some(cabin)).unwrap();
        assert_eq!(sees(&mut game, 0, [ship, cabin, mast, guest]), [true; 4]);
        leave(&mut game.server, guest);
        assert_eq!(sees(&mut game, 0, [ship, cabin, mast]), [false; 3]);
    }
}

#[test]
fn a_bullet_is_seen_with_its_shooter_and_stays_hidden_when_that_is_gone() {
    let mut game = start(builder(), "rtt=60ms", 1);
    let (enemy, shooter) = (PlayerId(1), spawn_at(&mut game.server, 100.0, 0.0));
    let gun = spawn_under(&mut game.server, shooter);
    game.server.set_visibility(shooter, Visibility::NEARBY).unwrap();
    game.server.set_view(enemy, View::new([0.0, 0.0], 10.0));
    let [bullet, flare] = [(); 2].map(|()| game.server.spawn_from(gun).unwrap());
    let spark = game.server.spawn_from(bullet).unwrap();
    game.server.set_visibility(flare, Visibility::EVERYONE).unwrap();
    assert_eq!(sees(&mut game, 0, [bullet, spark, flare]), [false, false, true]);
    game.server.reveal(enemy, shooter);
    assert_eq!(sees(&mut game, 0, [bullet, spark]), [true; 2]);
    assert_eq!((game.clients[0].parent(bullet), game.server.children(gun).count()), (None, 0));

    game.server.despawn(shooter);
    assert_eq!(sees(&mut game, 0, [gun, bullet, spark]), [false; 3]);
    assert_eq!(game.server.spawn_from(gun), Err(WorldError::NoSuchEntity(gun)));
    game.server.set_position(bullet, [5.0, 0.0]).unwrap();
    assert_eq!(sees(&mut game, 0, [bullet, spark]), [true; 2]);
}

#[test]
fn a_player_can_mount_what_it_has_spawned_and_both_stay_hidden() {
    let mut game = start(builder(), "rtt=60ms", 1);
    let wizard = game.server.spawn();
    game.server.set_visibility(wizard, Visibility::team(1)).unwrap();
    let broom = game.server.spawn_from(wizard).unwrap();
    game.server.set_parent(wizard, Some(broom)).unwrap();
    assert_eq!(sees(&mut game, 0, [wizard, broom]), [false; 2]);
    game.server.set_team(PlayerId(1), Some(1));
    assert_eq!(sees(&mut game, 0, [wizard, broom]), [true; 2]);
}

/// Children take the low indexes and the high priorities, so that they tend to come first.
#[test]
fn a_child_never_comes_before_its_parent_nor_stays_after_it() {
    let on_loss = ReplicationOptions::default().resend(Resend::OnLoss);
    for (server, link) in [
        (builder(), "rtt=100ms,jitter=40ms,loss=30%"),
        (builder().replication(on_loss), "rtt=100ms,loss=20%"),
        (builder().budget(Budget::BytesPerSecond(6000)), "rtt=100ms,loss=5%"),
    ] {
        let mut game = start(server, link, 1);
        let all: Vec<_> = (0..900).map(|at| spawn_at(&mut game.server, at as f32, 0.0)).collect();
        let (children, parents) = all.split_at(450);
        for (&child, &parent) in children.iter().zip(parents) {
            game.server.set_parent(child, Some(parent)).unwrap();
            game.server.set_priority(child, 100.0).unwrap();
        }
        let mut told = BTreeSet::new();
        for tick in 0..200 {
            match tick {
                100.. => parents[(tick - 100) * 4..][..4].iter().for_each(|&it| {
                    game.server.despawn(it);
                }),
                _ => circle(&mut game.server, &all),
            }
            game.step();
            let client = &mut game.clients[0];
            for change in changes(client) {
                match change {
                    Change::Spawned(entity) => {
                        assert!(client.parent(entity).is_none_or(|it| told.contains(&it)));
                        assert!(told.insert(entity));
                    }
                    Change::Despawned(entity) => assert!(told.remove(&entity)),
                    change => assert!(matches!(change, Change::Changed(..)), "{change:?}"),
                }
            }
            assert_eq!(told, client.entities().collect());
            for (child, parent) in children.iter().zip(parents) {
                assert!(told.contains(parent) || !told.contains(child), "on {link}");
            }
        }
        settle(&mut game);
        assert_eq!(game.clients[0].entities().count(), 100);
    }
}

#[test]
fn under_a_tight_budget_a_child_that_is_handed_on_stays_in_sight() {
    let mut game = start(builder().budget(Budget::BytesPerSecond(6000)), "rtt=100ms", 1);
    let crowd: Vec<_> = (0..600).map(|_| spawn_at(&mut game.server, 0.0, 0.0)).collect();
    let mut car = game.server.spawn();
    let passenger = spawn_under(&mut game.server, car);
    settle(&mut game);
    for tick in 0..200 {
        circle(&mut game.server, &crowd);
        if tick % 40 == 10 {
            let next = game.server.spawn();
            game.server.set_priority(next, 0.01).unwrap();
            game.server.set_parent(passenger, Some(next)).unwrap();
            game.server.despawn(std::mem::replace(&mut car, next));
        }
        game.step();
        assert!(game.clients[0].contains(passenger), "on tick {tick}");
    }
    assert!(game.server.replication_stats(PlayerId(1)).unwrap().held_back > 0);
    assert_eq!(game.clients[0].parent(passenger), Some(car));
}

#[test]
fn what_names_a_withheld_child_waits_for_it() {
    #[derive(Replicate)]
    struct Glint;
    let schema = Schema::builder().component::<Holding>().component::<Inventory>();
    let mut game =
        start(Server::builder(schema.message::<Glint>().build().unwrap()), "rtt=100ms", 1);
    let [chest, thief] = [(); 2].map(|()| game.server.spawn());
    let gem = spawn_under(&mut game.server, chest);
    let contents = (0..9000_u32).map(|at| at.wrapping_mul(0x9e37_79b9)).collect();
    game.server.set(chest, &Inventory(contents)).unwrap();
    game.server.set(thief, &Holding(Some(gem))).unwrap();
    game.server.send_on(gem, PlayerId(1), Channel::ReliableUnordered, &Glint).unwrap();
    let mut waited_ticks = 0;
    while !game.clients[0].contains(chest) {
        let client = &mut game.clients[0];
        assert!(!client.contains(gem) && client.poll_message::<Glint>().is_none());
        waited_ticks += u32::from(client.get(thief) == Some(Holding(None)));
        changes(client);
        game.step();
    }
    assert!(waited_ticks > 0);
    let holding = game.clients[0].component_id::<Holding>().unwrap();
    assert!(changes(&mut game.clients[0]).contains(&Change::Changed(thief, holding)));
    game.run(20);
    assert!(game.clients[0].poll_message::<Glint>().is_some());
}
