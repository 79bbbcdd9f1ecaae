//! Servers, players and bots on real sockets and the real clock.

use std::ffi::c_int;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Instant;

use arena::Error;
use arena::bot::{self, Bot};
use arena::host;
use arena::peer::Peer;
use arena::player::{self, Player};
use arena::protocol::TICK_RATE;
use arena::scene::Scene;
use signal_hook::consts::{SIGINT, SIGTERM};
use tickwire::checkpoint::Checkpoint;
use tickwire::inspect::{Inspectable, Inspector};
use tickwire::link::LinkSimulation;
use tickwire::migration::MigrationEvent;
use tickwire::quic::QuicServer;
use tickwire::tick::Pacer;
use tickwire::{Client, ClientBuilder, DisconnectReason, LedgerDetail, Server, Time, net};

pub fn connect(
    client: ClientBuilder,
    address: &str,
    link: &LinkSimulation,
) -> Result<Client, Error> {
    Ok(client.link_simulation(link.clone()).connect(net::connect(address)?)?)
}

pub fn inspect(
    address: Option<&str>,
    title: &str,
    end: &mut impl Inspectable,
) -> Result<(), Error> {
    let Some(address) = address else { return Ok(()) };
    let inspector = Inspector::builder().listen(address).title(format!("arena {title}")).start()?;
    println!("inspect the {title} at {}", inspector.url().unwrap_or_default());
    inspector.attach(end);
    Ok(())
}

/// `Ok(true)` once the server has closed the match, and an error for any other end.
pub fn is_over(client: &Client) -> Result<bool, Error> {
    match client.disconnect_reason() {
        None => Ok(false),
        Some(DisconnectReason::ServerClosed(_) | DisconnectReason::Left) => Ok(true),
        Some(reason) => Err(reason.to_string().into()),
    }
}

pub struct Metronome {
    start: Instant,
    pub pacer: Pacer,
}

impl Metronome {
    pub fn new() -> Self {
        Self { start: Instant::now(), pacer: Pacer::new(TICK_RATE) }
    }

    pub fn now(&self) -> Time {
        self.start.elapsed().into()
    }

    pub fn wait(&mut self) -> Time {
        while !self.pacer.take_tick(self.now()) {
            thread::sleep(self.pacer.next_deadline() - self.now());
        }
        self.now()
    }
}

/// Set when the signal comes. A second one ends the process.
pub fn flag(signal: c_int) -> Result<Arc<AtomicBool>, Error> {
    let flag = Arc::default();
    signal_hook::flag::register_conditional_default(signal, Arc::clone(&flag))?;
    signal_hook::flag::register(signal, Arc::clone(&flag))?;
    Ok(flag)
}

/// A server that listens on `quic`, and has printed its join string.
pub fn serve(
    quic: QuicServer,
    checkpoint: Option<&Checkpoint>,
    relay: Option<&str>,
    inspect_at: Option<&str>,
) -> Result<Server, Error> {
    let builder = match inspect_at {
        Some(_) => host::server().ledger(LedgerDetail::WithEntities),
        None => host::server(),
    };
    let mut server = match checkpoint {
        Some(checkpoint) => builder.restore(checkpoint)?,
        None => builder.build()?,
    };
    let join = net::listen(&mut server, quic, relay)?;
    inspect(inspect_at, "server", &mut server)?;
    println!("join with: arena join '{join}'");
    Ok(server)
}

/// Ends a player's frame, and prints who hosts whenever that changes.
pub fn send(peer: &mut Peer, now: Time) {
    for event in peer.send(now) {
        if let MigrationEvent::HostChanged { host, join, .. } = event {
            println!("player {} hosts now; join with: arena join '{join}'", host.0);
        }
    }
}

/// Has a bot play in a person's place, until the match ends or a signal comes.
pub fn play_as_bot(mut peer: Peer, name: &str) -> Result<(), Error> {
    let (mut clock, mut stops) = (Metronome::new(), vec![flag(SIGINT)?, flag(SIGTERM)?]);
    let (mut bot, mut player, mut had_fighter) =
        (Bot::new(std::process::id().into()), Player::new(name), false);
    while !is_over(&peer.client)? || peer.migration.is_leaving() {
        if stops.iter().any(|it| it.load(Ordering::Relaxed)) {
            stops.clear();
            peer.leave();
        }
        peer.receive(clock.wait())?;
        let scene = Scene::of(&peer.client);
        player.frame(&mut peer.client, &bot.decide(&scene), (TICK_RATE as f32).recip())?;
        let own = scene.own().zip(peer.client.player()).filter(|_| peer.client.is_connected());
        if let Some((fighter, player)) = own.filter(|_| !had_fighter) {
            println!("playing as player {} with {:?}", player.0, fighter.entity);
        }
        had_fighter = own.is_some();
        send(&mut peer, clock.now());
    }
    Ok(())
}

pub struct Bots(Vec<(Client, Bot, Player)>);

impl Bots {
    pub fn connect(address: &str, count: u8, link: &LinkSimulation) -> Result<Self, Error> {
        let bots = (0..count).map(|number| {
            let seed = u64::from(std::process::id()) << 8 | u64::from(number);
            Ok((
                connect(player::client(), address, link)?,
                Bot::new(seed),
                Player::new(&bot::name(number.into())),
            ))
        });
        bots.collect::<Result<_, Error>>().map(Self)
    }

    pub fn run(mut self) -> Result<(), Error> {
        let (mut clock, mut is_playing) = (Metronome::new(), true);
        while std::mem::take(&mut is_playing) {
            clock.wait();
            for (client, bot, player) in &mut self.0 {
                client.receive(clock.now());
                let controls = bot.decide(&Scene::of(client));
                player.frame(client, &controls, (TICK_RATE as f32).recip())?;
                client.send(clock.now());
                is_playing |= !is_over(client)?;
            }
        }
        for fighter in self.0.first().map(|bot| Scene::of(&bot.0).fighters).unwrap_or_default() {
            println!("{:>4}  {}", fighter.profile.score, fighter.profile.name);
        }
        Ok(())
    }
}
