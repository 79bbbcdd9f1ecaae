use crate::game::*;

/// The changes of one entity that the next half second brings.
fn changes_of(game: &mut Harness, holder: Entity) -> Vec<Change> {
    game.run(30);
    let changes = std::iter::from_fn(|| game.clients[0].poll_change());
    changes.filter(|change| matches!(change, Change::Changed(it, _) if *it == holder)).collect()
}

#[test]
fn a_holder_changes_when_its_target_comes_into_view_or_goes() {
    let (mut game, player) = start(server(), "rtt=100ms,loss=5%", 1);
    let target = game.server.spawn();
    game.server.set_visibility(target, Visibility::NEARBY).unwrap();
    game.server.set_position(target, [100.0, 0.0]).unwrap();
    let holder = spawn(&mut game.server, Squad("red".into(), vec![None, Some(target)]));
    game.server.set(holder, &Health(1)).unwrap();
    changes_of(&mut game, holder);
    let changed = [Change::Changed(holder, game.clients[0].component_id::<Squad>().unwrap())];

    for (x, member) in [(100.0, Some(target)), (0.0, None), (100.0, Some(target))] {
        game.server.set_view(player, View::new([x, 0.0], 10.0));
        assert_eq!(changes_of(&mut game, holder), changed);
        assert_eq!(game.clients[0].get::<Squad>(holder).unwrap().1, [None, member]);
    }
    game.server.despawn(target);
    assert_eq!(changes_of(&mut game, holder), changed);
}

#[test]
fn a_holder_hears_no_more_of_what_it_has_stopped_naming() {
    let (mut game, _) = start(server(), "rtt=100ms", 1);
    let [old, new] = [(); 2].map(|()| game.server.spawn());
    let holder = spawn(&mut game.server, Target(Some(old)));
    changes_of(&mut game, holder);
    game.server.set(holder, &Target(Some(new))).unwrap();
    changes_of(&mut game, holder);
    game.server.despawn(old);
    assert_eq!(changes_of(&mut game, holder), []);
}

#[test]
fn a_singleton_changes_when_its_target_goes() {
    let (mut game, _) = start(server(), "rtt=100ms", 1);
    let leader = game.server.spawn();
    game.server.set_singleton(&Target(Some(leader))).unwrap();
    changes_of(&mut game, leader);
    game.server.despawn(leader);
    game.run(10);
    let changes: Vec<_> = std::iter::from_fn(|| game.clients[0].poll_change()).collect();
    let component = game.clients[0].component_id::<Target>().unwrap();
    assert_eq!(changes, [Change::Despawned(leader), Change::SingletonChanged(component)]);
}
