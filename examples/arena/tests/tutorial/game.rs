//! The game that `docs/learn/rust.md` builds.

use std::error::Error;

use tickwire::prelude::*;

#[derive(Replicate, Clone, Copy, Debug, Default, PartialEq)]
#[replicate(step = 0.01, snap = 3.0)]
pub struct Position {
    pub x: f32,
    pub y: f32,
}

#[derive(Replicate, Clone, Copy, Debug, Default, PartialEq)]
pub struct Runner {
    pub tags: u32,
}

#[derive(Replicate, Clone, Copy)]
pub struct Ball {
    ticks_left: u8,
}

#[derive(Replicate, Clone, Copy, Default)]
pub struct Keys {
    pub right: i8,
    pub up: i8,
    pub throw: bool,
    pub tag: bool,
}

impl Input for Keys {
    fn repeat(&self) -> Self {
        Self { throw: false, tag: false, ..*self }
    }

    fn merge(&mut self, unplayed: &Self) {
        self.throw |= unplayed.throw;
        self.tag |= unplayed.tag;
    }
}

pub fn schema() -> Result<Schema, Box<dyn Error>> {
    let components = Schema::builder().component::<Position>().component::<Runner>();
    Ok(components.component::<Ball>().message::<Keys>().build()?)
}

fn run(world: &mut Step<Keys>) {
    world.each(|world, runner, _: Runner| {
        let keys = world.input(runner).unwrap_or_default();
        let mut position: Position = world.get(runner).unwrap_or_default();
        let stride = 6.0 * world.delta_seconds();
        position.x += f32::from(keys.right.signum()) * stride;
        position.y += f32::from(keys.up.signum()) * stride;
        world.set(runner, &position);
    });
}

fn throw(world: &mut Step<Keys>, sounds: &mut Vec<&str>) {
    world.each(|world, ball, Ball { ticks_left }| {
        let position: Position = world.get(ball).unwrap_or_default();
        world.set(ball, &Position { x: position.x + 0.3, ..position });
        match ticks_left {
            0 => world.despawn(ball),
            _ => world.set(ball, &Ball { ticks_left: ticks_left - 1 }),
        }
    });
    world.each(|world, runner, _: Runner| {
        if world.input(runner).is_some_and(|keys| keys.throw) {
            let ball = world.spawn_from(runner, world.owner(runner));
            world.set(ball, &world.get::<Position>(runner).unwrap_or_default());
            world.set(ball, &Ball { ticks_left: 60 });
            if world.once(("whoosh", runner)) {
                sounds.push("whoosh");
            }
        }
    });
}

fn tag(world: &mut Step<Keys>) {
    world.each(|world, runner, Runner { tags }| {
        let (Some(player), Some(keys)) = (world.owner(runner), world.input(runner)) else { return };
        let here: Position = world.get(runner).unwrap_or_default();
        let is_near = |there: Position| (there.x - here.x).hypot(there.y - here.y) < 0.5;
        let touches = keys.tag
            && world.iter::<Runner>().any(|(other, _)| {
                other != runner && world.seen_by(player, other).is_some_and(is_near)
            });
        world.set(runner, &Runner { tags: tags + u32::from(touches) });
    });
}

fn step(world: &mut Step<Keys>, sounds: &mut Vec<&str>) {
    run(world);
    throw(world, sounds);
    tag(world);
}

pub fn new_server() -> Result<Server, Box<dyn Error>> {
    let mut server = Server::builder(schema()?).tick_rate(60).build()?;
    server.follow_position(|position: &Position| [position.x, position.y])?;
    Ok(server)
}

pub fn server_tick(server: &mut Server) -> Result<(), Box<dyn Error>> {
    while let Some(event) = server.poll_event() {
        if let ServerEvent::Joined(player) = event {
            let runner = server.spawn();
            server.set(runner, &Runner::default())?;
            server.set(runner, &Position { x: 5.0 * player.0 as f32, y: 0.0 })?;
            server.set_owner(runner, Some(player))?;
            server.set_visibility(runner, Visibility::NEARBY)?;
            server.set_view(player, View::around(runner, 30.0));
        }
    }
    Ok(server.simulate(|world| step(world, &mut Vec::new()))?)
}

pub fn client_frame(client: &mut Client, keys: Keys) -> Result<Vec<&'static str>, Box<dyn Error>> {
    let mut sounds = Vec::new();
    client.predict(&keys, |world| step(world, &mut sounds))?;
    for (entity, position) in client.iter_drawn::<Position>() {
        println!("draw {entity} at {:.2}, {:.2}", position.x, position.y);
    }
    Ok(sounds)
}

#[test]
fn a_runner_moves_before_the_server_knows() -> Result<(), Box<dyn Error>> {
    let mut game = Harness::new(new_server()?, 1);
    game.set_link("rtt=200ms".parse()?)?;
    game.join();
    for tick in 0..63 {
        let keys = Keys { right: i8::from(tick >= 60), ..Keys::default() };
        server_tick(&mut game.server)?;
        client_frame(&mut game.clients[0], keys)?;
        game.step();
    }
    let runner = game.clients[0].owned().next().ok_or("no runner")?;
    assert_eq!(game.server.get(runner), Some(Position { x: 5.0, y: 0.0 }));
    assert_eq!(game.clients[0].predicted(runner), Some(Position { x: 5.3, y: 0.0 }));
    Ok(())
}
