use bevy_app::{App, FixedUpdate};
use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use tickwire_bevy::harness::{Machine, Network};
use tickwire_bevy::migration::{Migration, MigrationEvent, Rendezvous};
use tickwire_bevy::prelude::*;
use tickwire_bevy::{LevelScoped, MigrationPlugin, NetIds, NetMigration, NetMigrationEvent};

use crate::game::{Game, Health, count, heard, listen, new_app};

#[derive(Component, Replicate, Debug, PartialEq)]
#[replicate(access = OwnerOnly)]
struct Ammo(u8);

#[derive(Component, Replicate, Debug, PartialEq)]
#[replicate(access = ServerOnly)]
struct Grudge(#[replicate(with = MapEntity)] Entity);

#[derive(Resource, Replicate, Debug, PartialEq)]
struct Round(u8);

#[derive(Replicate, Clone, Default, PartialEq)]
struct Walk(bool);

impl Input for Walk {}

/// Stands for a mesh, or anything else that one app adds to an entity.
#[derive(Component)]
struct Decorated;

fn register(app: &mut App) {
    app.add_plugins(MigrationPlugin::default()).add_input::<Walk>();
    app.replicate::<Ammo>().replicate::<Grudge>().replicate_resource::<Round>();
    app.insert_resource(LocalInput(Walk(true))).add_systems(FixedUpdate, walk);
    listen::<NetMigrationEvent>(app);
    app.world_mut().spawn_batch([Placed(1), Placed(2)].map(|it| (it, Decorated)));
}

fn walk(mut pawns: Query<(&mut Transform, &PlayerInput<Walk>), With<Simulated>>) {
    pawns.iter_mut().filter(|it| it.1.0.0).for_each(|mut it| it.0.translation.x += 0.01);
}

struct Party {
    apps: Vec<App>,
    machines: Vec<Machine>,
    pawns: Vec<tickwire_bevy::Entity>,
}

impl Party {
    /// Each has a pawn with a hat, which all see. One door is gone, and a chest is the second's secret.
    fn new() -> Self {
        let network = Network::new("rtt=100ms,loss=2%".parse().unwrap(), 1).unwrap();
        let (mut apps, mut machines): (Vec<_>, Vec<_>) =
            (0..4).map(|_| (new_app(register), network.add_machine())).unzip();
        let schema = apps[0].world().resource::<Protocol>().schema().unwrap();
        let (builder, client) =
            (Server::builder(schema.clone()).tick_rate(50), || Client::builder(schema.clone()));
        let (mut server, (transport, join)) =
            (builder.clone().build().unwrap(), machines[0].listen().unwrap());
        server.listen(transport);
        apps[0].insert_resource(NetClient::new(server.connect_local(client()).unwrap()));
        apps[0].insert_resource(NetServer::new(server)).insert_resource(Round(3));
        for (app, machine) in apps.iter_mut().zip(&mut machines) {
            app.insert_resource(NetMigration::new(Migration::new(
                machine.clone(),
                builder.clone(),
            )));
            if !app.world().contains_resource::<NetClient>() {
                app.insert_resource(NetClient::new(
                    client().connect(machine.connect(&join).unwrap()).unwrap(),
                ));
            }
        }
        let mut party = Self { apps, machines, pawns: Vec::new() };
        party.run(0, 100);
        let players = [0, 1, 2, 3].map(|at| party.player(at));
        let world = party.apps[0].world_mut();
        let pawns = players.map(|it| {
            let pawn =
                (Replicated, Owner(it), Ammo(it.0 as u8), Viewer::new(it, 500.0), Interest::NEARBY);
            world.spawn(pawn).with_child((Replicated, Health(1))).id()
        });
        world.entity_mut(pawns[0]).insert((
            Grudge(pawns[1]),
            RevealedTo::<Ammo>::new([players[3]]),
            Priority(2.0),
        ));
        world.spawn((Replicated, Owner(players[2]), Interest::OWNER, LevelScoped, Health(99)));
        let door = world.query::<(Entity, &Placed)>().iter(world).find(|it| it.1.0 == 2).unwrap().0;
        world.despawn(door);
        party.run(0, 200);
        party.pawns = pawns
            .iter()
            .map(|&it| party.apps[0].world().resource::<NetIds>().id(it).unwrap())
            .collect();
        for world in party.apps.iter_mut().map(App::world_mut) {
            for entity in Vec::from_iter(world.query_filtered::<Entity, With<NetId>>().iter(world))
            {
                world.entity_mut(entity).insert(Decorated);
            }
        }
        party
    }

    /// The apps before `first` stand still.
    fn run(&mut self, first: usize, frames: usize) {
        (0..frames).for_each(|_| self.apps[first..].iter_mut().for_each(App::update));
    }

    fn player(&self, app: usize) -> PlayerId {
        self.apps[app].world().resource::<NetClient>().player().unwrap()
    }

    fn pawn(&self, app: usize, of: usize) -> EntityRef<'_> {
        let world = self.apps[app].world();
        world.entity(world.resource::<NetIds>().entity(self.pawns[of]).unwrap())
    }

    /// Checks that the apps from `first` on play one match, on the entities that they had.
    fn check(&mut self, first: usize, pawns: &[usize]) {
        let is_host =
            |party: &Self, at: usize| party.apps[at].world().contains_resource::<NetServer>();
        let [host] = Vec::from_iter((first..4).filter(|&at| is_host(self, at)))[..] else {
            panic!("not one host")
        };
        let places = |party: &Self| {
            Vec::from_iter(
                (first..4).map(|at| party.pawn(host, at).get::<Transform>().unwrap().translation.x),
            )
        };
        let before = places(self);
        self.run(first, 50);
        assert!(host != 0 && places(self).iter().zip(before).all(|(new, old)| *new > old + 0.2));
        assert_eq!(self.pawn(host, 0).get(), Some(&Grudge(self.pawn(host, 1).id())));
        assert_eq!(self.pawn(host, 0).get(), Some(&Priority(2.0)));
        assert_eq!(
            self.pawn(host, 0).get::<RevealedTo<Ammo>>().unwrap().players(),
            [self.player(3)]
        );
        assert_eq!(self.pawn(host, 2).get(), Some(&Viewer::new(self.player(2), 500.0)));
        for at in first..4 {
            for &of in pawns {
                let pawn = self.pawn(at, of);
                assert!(pawn.contains::<Decorated>() && pawn.get::<Children>().unwrap().len() == 1);
                assert_eq!(
                    pawn.contains::<Ammo>(),
                    at == host || at == of || (at, of) == (3, 0),
                    "{at} {of}"
                );
                assert_eq!(
                    (pawn.contains::<Simulated>(), pawn.contains::<Controlled>()),
                    (at == host || at == of, at == of)
                );
            }
            let app = &mut self.apps[at];
            assert_eq!(count::<With<NetId>>(app), 9 + usize::from(at == host || at == 2), "{at}");
            assert_eq!(
                count::<(With<NetId>, Without<Decorated>)>(app),
                usize::from(at == host && at != 2)
            );
            assert_eq!(
                (count::<With<Placed>>(app), app.world().resource::<Round>()),
                (1, &Round(3))
            );
        }
    }
}

#[test]
fn a_player_takes_over_from_a_host_that_died_or_left() {
    for leaves in [false, true] {
        let mut party = Party::new();
        if leaves {
            party.apps[0].world_mut().resource_mut::<NetMigration>().leave();
        }
        party.run(usize::from(!leaves), 500);
        assert!(!party.apps[0].world().resource::<NetMigration>().is_leaving());
        party.check(1, &[0, 1, 2, 3][usize::from(leaves)..]);
    }
}

#[test]
fn a_deposed_host_plays_on_as_a_client() {
    let mut party = Party::new();
    let cut = |party: &Party, is_cut| {
        party.machines[1..].iter().for_each(|it| it.set_cut_from(&party.machines[0], is_cut))
    };
    cut(&party, true);
    party.run(0, 100);
    party.apps[0].insert_resource(Round(4)).world_mut().spawn((Replicated, Health(5)));
    party.run(0, 400);
    cut(&party, false);
    party.run(0, 600);
    assert!(
        heard::<NetMigrationEvent>(&party.apps[0])
            .iter()
            .any(|it| matches!(it.0, MigrationEvent::Deposed))
    );
    party.check(0, &[0, 1, 2, 3]);
}

#[test]
fn a_restarted_server_has_its_entities_back() {
    let mut game = Game::new(register);
    let chest = game.spawn((Interest::room(2), LevelScoped, NetTeam(4), Health(7)));
    game.spawn((SeenWith(chest), Grudge(chest)));
    game.settle();
    let (checkpoint, schema) = (game.net_server().checkpoint(), game.net_server().schema().clone());
    game.server = new_app(register);
    game.server.insert_resource(NetServer::restored(
        Server::builder(schema).restore(&checkpoint).unwrap(),
    ));
    game.join();
    let world = game.server.world_mut();
    let mut chests = world.query_filtered::<(Entity, &Interest, &NetTeam), With<LevelScoped>>();
    let (chest, &interest, &team) = chests.single(world).unwrap();
    assert_eq!((interest, team), (Interest::room(2), NetTeam(4)));
    assert_eq!(
        world.query::<(&SeenWith, &Grudge)>().single(world).unwrap(),
        (&SeenWith(chest), &Grudge(chest))
    );
    assert_eq!([&mut game.server, &mut game.clients[1]].map(count::<With<NetId>>), [4, 2]);
}
