//! The native end of the browser test: it plays for one player, and prints what it holds.

use std::f32::consts::TAU;
use std::time::Instant;

use anyhow::Result;
use fastrand::Rng;
use tickwire::mirror::{MirrorOptions, MirrorServer, World};
use tickwire::quic::QuicServer;
use tickwire::tick::Pacer;
use tickwire::{Entity, Server, Time};
use web::proof::{Cargo, Orbits, Sample, digest_line, schema, state_line};

const TICK_RATE: u32 = 30;
const PLAYED_TICKS: u32 = 180;
const ENTITIES: usize = 30;

fn change(sample: &mut Sample, rng: &mut Rng) {
    sample.place = sample.place.map(|part| part + rng.f32() - 0.5);
    sample.yaw = (sample.yaw + rng.f32()) % TAU;
    sample.rotation = [sample.yaw.sin() * 0.6, sample.yaw.sin() * 0.8, 0.0, sample.yaw.cos()];
    sample.exact = rng.f64() * 1e200;
    sample.wide = rng.u64(..);
    sample.notes.insert(rng.u8(..4), "é".repeat(rng.usize(..9)));
}

fn step(server: &mut Server, entities: &mut [Entity], rng: &mut Rng) -> Result<()> {
    let mut cargo: Cargo = server.get(entities[0]).unwrap_or_default();
    cargo.0.resize_with(1000, || rng.u32(..));
    cargo.0[rng.usize(..1000)] = rng.u32(..);
    server.set(entities[0], &cargo)?;
    for entity in &mut entities[1..] {
        if rng.u32(..100) == 0 {
            server.despawn(std::mem::replace(entity, Entity::ABSENT));
            *entity = server.spawn();
        }
        let mut sample = server.get(*entity).unwrap_or_default();
        if rng.bool() {
            change(&mut sample, rng);
        }
        server.set(*entity, &sample)?;
    }
    Ok(())
}

fn main() -> Result<()> {
    let link = "rtt=40ms,jitter=10ms,loss=3%".parse()?;
    let mut server =
        Server::builder(schema()?).tick_rate(TICK_RATE).link_simulation(link).build()?;
    let transport = QuicServer::bind("127.0.0.1:0")?;
    println!("join with {}", transport.join_address());
    server.listen(transport);
    let mut mirror = MirrorServer::new(Orbits, World::new::<Orbits>(7)?, MirrorOptions::default())?;
    let mut entities: Vec<_> = (0..ENTITIES).map(|_| server.spawn()).collect();

    let (start, mut pacer, mut rng) = (Instant::now(), Pacer::new(TICK_RATE), Rng::with_seed(1));
    let mut played_ticks = 0;
    while !server.is_closed() {
        std::thread::sleep(pacer.next_deadline() - Time::from(start.elapsed()));
        let now = Time::from(start.elapsed());
        if !pacer.take_tick(now) {
            continue;
        }
        server.receive(now);
        step(&mut server, &mut entities, &mut rng)?;
        mirror.update(&mut server);
        println!("{}", digest_line(mirror.world()));
        for &entity in &entities {
            println!(
                "{}",
                state_line(server.tick(), entity, server.get(entity), server.get(entity))
            );
        }
        played_ticks += u32::from(server.players().next().is_some());
        if played_ticks == PLAYED_TICKS {
            server.close("the comparison is over");
        }
        server.send(now);
    }
    Ok(())
}
