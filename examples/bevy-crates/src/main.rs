//! Characters walk, jump and push crates. One player hosts, and the others join.

use std::fs::File;

use avian3d::prelude::*;
use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::prelude::*;
use leafwing_input_manager::prelude::*;
use tickwire_bevy::avian3d::TickwireAvianPlugin;
use tickwire_bevy::prelude::*;
use tickwire_bevy::quic::QuicServer;
use tickwire_bevy::replay::{Recorder, Replay};
use tickwire_bevy::{LedgerDetail, NetInspector, inspect::Inspector, link::LinkSimulation, net};

const USAGE: &str = "usage: bevy-crates [host ADDRESS | --relay STRING | join JOIN_STRING | replay FILE] [--record FILE]";
const BAD_LINK: &str = "rtt=150ms,jitter=20ms,loss=5%";

#[derive(Actionlike, Clone, Copy, Debug, PartialEq, Eq, Hash, Reflect)]
enum Action {
    #[actionlike(DualAxis)]
    Walk,
    Jump,
}

/// What an entity is. Each end gives it its physics and its looks from this.
#[derive(Component, Replicate)]
enum Body {
    Character { hue: u16 },
    Crate,
}

fn main() -> Result {
    let mut app = App::new();
    app.add_plugins((
        DefaultPlugins,
        PhysicsPlugins::default(),
        InputManagerPlugin::<Action>::default(),
    ))
    .add_plugins((TickwirePlugin::default(), TickwireAvianPlugin))
    .replicate::<Body>()
    .add_leafwing_input::<Action>()
    .add_observer(dress)
    .add_systems(Startup, (spawn_yard, spawn_crates.run_if(is_authority)))
    .add_systems(FixedUpdate, walk)
    .add_systems(Update, (seat_players, switch_link, show_status));

    let schema = app.world().resource::<Protocol>().schema()?;
    let words: Vec<_> = std::env::args().skip(1).collect();
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let (command, file) = match words[..] {
        [ref command @ .., "--record", file] => (command, Some(file)),
        ref command => (command, None),
    };
    let mut client = match *command {
        [] => host(&mut app, "0.0.0.0:7777", None)?,
        ["--relay", relay] => host(&mut app, "0.0.0.0:0", Some(relay))?,
        ["host", address] => host(&mut app, address, None)?,
        ["join", join] => Client::builder(schema).connect(net::connect(join)?)?,
        ["replay", file] => Client::builder(schema).play(Replay::new(File::open(file)?)?)?,
        _ => return Err(USAGE.into()),
    };
    let _recorder = match app.world_mut().get_resource_mut::<NetServer>() {
        Some(mut server) => file.map(|file| Recorder::start(&mut **server, file)).transpose()?,
        None => file.map(|file| Recorder::start(&mut client, file)).transpose()?,
    };
    let inspector = Inspector::start("127.0.0.1:0")?;
    println!("panel: {}", inspector.url().unwrap_or_default());
    app.insert_resource(NetClient::new(client)).insert_resource(NetInspector(inspector)).run();
    Ok(())
}

/// Starts the server, and gives the host's own client.
fn host(app: &mut App, address: &str, relay: Option<&str>) -> Result<Client> {
    let schema = app.world().resource::<Protocol>().schema()?;
    let server = Server::builder(schema.clone()).tick_rate(60).relay_inputs(true);
    let mut server = server.ledger(LedgerDetail::WithEntities).build()?;
    let join = net::listen(&mut server, QuicServer::bind(address)?, relay)?;
    println!("join with: bevy-crates join '{join}'");
    let client = server.connect_local(Client::builder(schema))?;
    app.insert_resource(NetServer::new(server));
    Ok(client)
}

/// Whatever can touch a predicted body is predicted too, so that all are at the same tick.
fn spawn_crates(mut commands: Commands) {
    for [x, y, z] in
        [[-3.0, 0.5, 0.0], [3.0, 0.5, 0.0], [-0.6, 0.5, -1.0], [0.6, 0.5, -1.0], [0.0, 1.5, -1.0]]
    {
        commands.spawn((Replicated, PredictedByAll, Body::Crate, Transform::from_xyz(x, y, z)));
    }
}

fn seat_players(
    mut events: MessageReader<NetServerEvent>,
    characters: Query<(Entity, &Owner)>,
    mut seats: Local<u16>,
    mut commands: Commands,
) {
    for event in events.read() {
        match event.0 {
            ServerEvent::Joined(player) => {
                let body = Body::Character { hue: 200 + *seats * 135 };
                let start = Transform::from_xyz(f32::from(*seats) * 1.5 - 3.0, 1.0, 4.0);
                commands.spawn((Replicated, PredictedByAll, Owner(player), body, start));
                *seats = (*seats + 1) % 6;
            }
            ServerEvent::Left(player, _) => {
                let theirs = characters.iter().filter(|(_, owner)| owner.0 == player);
                theirs.for_each(|(character, _)| commands.entity(character).despawn());
            }
            _ => {}
        }
    }
}

type Walker<'a> = (Entity, &'a ActionState<Action>, &'a Position, &'a mut LinearVelocity);

/// The rules. They run on the server, and on each client ahead of it.
fn walk(mut walkers: Query<Walker, With<Simulated>>, space: SpatialQuery, time: Res<Time>) {
    for (entity, actions, position, mut velocity) in &mut walkers {
        let wish = actions.axis_pair(&Action::Walk).clamp_length_max(1.0) * 4.0;
        let wish = Vec3::new(wish.x, velocity.y, -wish.y);
        velocity.0 = velocity.move_towards(wish, 30.0 * time.delta_secs());
        let others = SpatialQueryFilter::from_excluded_entities([entity]);
        let ground = || space.cast_ray(position.0, Dir3::NEG_Y, 0.9, true, &others);
        if actions.just_pressed(&Action::Jump) && ground().is_some() {
            velocity.y = 5.5;
        }
    }
}

fn dress(
    add: On<Add, NetId>,
    bodies: Query<&Body>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
    mut commands: Commands,
) {
    let mut entity = commands.entity(add.entity);
    let (mesh, color) = match bodies.get(add.entity) {
        Ok(&Body::Character { hue }) => {
            let shape = Capsule3d::new(0.4, 0.8);
            entity.insert((Collider::from(shape), LockedAxes::ROTATION_LOCKED, Mass(2.0)));
            (meshes.add(shape), Color::hsl(f32::from(hue % 360), 0.8, 0.55))
        }
        Ok(Body::Crate) => {
            let shape = Cuboid::from_length(1.0);
            entity.insert(Collider::from(shape));
            (meshes.add(shape), Color::srgb(0.8, 0.55, 0.25))
        }
        Err(_) => return,
    };
    entity.insert((RigidBody::Dynamic, Mesh3d(mesh), MeshMaterial3d(materials.add(color))));
}

/// Nothing here moves, so each end makes its own.
fn spawn_yard(
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
    mut commands: Commands,
) {
    let floor = Cuboid::new(16.0, 1.0, 12.0);
    let looks =
        (Mesh3d(meshes.add(floor)), MeshMaterial3d(materials.add(Color::srgb(0.3, 0.45, 0.35))));
    commands.spawn((
        RigidBody::Static,
        Collider::from(floor),
        looks,
        Transform::from_xyz(0.0, -0.5, 0.0),
    ));
    for (inward, distance) in [(Vec3::X, 8.0), (-Vec3::X, 8.0), (Vec3::Z, 6.0), (-Vec3::Z, 6.0)] {
        let place = Transform::from_translation(-inward * distance);
        commands.spawn((RigidBody::Static, Collider::half_space(inward), place));
    }
    let from = |x, y, z| Transform::from_xyz(x, y, z).looking_at(Vec3::ZERO, Vec3::Y);
    let sun = DirectionalLight { illuminance: 3000.0, shadow_maps_enabled: true, ..default() };
    commands.spawn((sun, from(4.0, 9.0, 5.0)));
    commands.spawn((Camera3d::default(), Tonemapping::None, from(0.0, 10.0, 14.0)));
    commands.spawn((Text::default(), Node { margin: px(12).all(), ..default() }));
    commands.spawn(
        InputMap::new([(Action::Jump, KeyCode::Space)])
            .with_dual_axis(Action::Walk, VirtualDPad::wasd()),
    );
}

/// A host makes the link bad for every guest, and a guest for themselves.
fn switch_link(
    keys: Res<ButtonInput<KeyCode>>,
    server: Option<ResMut<NetServer>>,
    mut client: ResMut<NetClient>,
    mut is_bad: Local<bool>,
) -> Result {
    if keys.just_pressed(KeyCode::KeyL) {
        *is_bad = !*is_bad;
        let link = if *is_bad { BAD_LINK.parse()? } else { LinkSimulation::OFF };
        match server {
            Some(mut server) => server.set_link_simulation(link)?,
            None => client.set_link_simulation(link)?,
        }
    }
    Ok(())
}

fn show_status(
    server: Option<Res<NetServer>>,
    client: Res<NetClient>,
    inspector: Res<NetInspector>,
    mut text: Single<&mut Text>,
) {
    let (rtt, rollbacks) = (client.link_stats().and_then(|it| it.rtt), client.rollbacks().count());
    let status = match (&server, client.disconnect_reason(), rtt) {
        (Some(server), ..) => format!("hosting, players: {}", server.players().count()),
        (_, Some(reason), _) => format!("disconnected: {reason}"),
        (.., Some(rtt)) => format!("round trip: {rtt:.0?}, rollbacks: {rollbacks}"),
        _ if client.is_connected() => format!("tick {}", client.newest_tick().unwrap_or_default()),
        _ => "connecting".into(),
    };
    let link = server.as_ref().map_or(client.link_simulation(), |it| it.link_simulation());
    let panel = inspector.0.url().unwrap_or_default();
    text.0 = format!("WASD walk, Space jump, L bad link: {link}\n{status}\npanel: {panel}");
}
