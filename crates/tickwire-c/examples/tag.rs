//! The server of `examples/c/tag.c` in Rust, which players in C and C# can join. It ends when the
//! last of them has left.

use std::time::Instant;

use tickwire::prediction::{Input, Step};
use tickwire::quic::QuicServer;
use tickwire::tick::Pacer;
use tickwire::{Replicate, Schema, Server, ServerEvent, Time};

#[derive(Replicate)]
#[replicate(step = 0.01)]
struct Position {
    x: f32,
    y: f32,
}

#[derive(Replicate)]
struct Runner {
    tags: u32,
}

#[derive(Replicate, Clone, Default)]
struct Keys {
    right: i8,
    up: i8,
}

impl Input for Keys {}

fn step(world: &mut Step<Keys>) {
    world.each(|world, runner, Position { x, y }| {
        let Keys { right, up } = world.input(runner).unwrap_or_default();
        let stride = |key: i8| f32::from(key.signum()) * 6.0 * world.delta_seconds();
        world.set(runner, &Position { x: x + stride(right), y: y + stride(up) });
    });
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let schema = Schema::builder().component::<Position>().component::<Runner>();
    let mut server = Server::builder(schema.message::<Keys>().build()?).tick_rate(60).build()?;
    let quic = QuicServer::bind("127.0.0.1:0")?;
    println!("join with {}", quic.join_address());
    server.listen(quic);
    let (start, mut pacer) = (Instant::now(), Pacer::new(60));
    while server.entity_count() == 0 || server.players().count() > 0 {
        let now = Time::from(start.elapsed());
        if pacer.take_tick(now) {
            server.receive(now);
            while let Some(event) = server.poll_event() {
                if let ServerEvent::Joined(player) = event {
                    let runner = server.spawn();
                    server.set(runner, &Runner { tags: 0 })?;
                    server.set(runner, &Position { x: 0.0, y: player.0 as f32 })?;
                    server.set_owner(runner, Some(player))?;
                }
            }
            server.simulate(step)?;
            server.send(now);
        }
        std::thread::sleep(pacer.next_deadline() - Time::from(start.elapsed()));
    }
    Ok(())
}
