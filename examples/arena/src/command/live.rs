//! A server and bots on real sockets and the real clock.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use arena::Error;
use arena::bot::{self, Bot};
use arena::host::{self, Host};
use arena::player::{self, Player};
use arena::protocol::TICK_RATE;
use arena::scene::Scene;
use signal_hook::consts::{SIGINT, SIGTERM};
use tickwire::inspect::{Inspectable, Inspector};
use tickwire::link::LinkSimulation;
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

struct Metronome {
    start: Instant,
    pacer: Pacer,
}

impl Metronome {
    fn new() -> Self {
        Self { start: Instant::now(), pacer: Pacer::new(TICK_RATE) }
    }

    fn now(&self) -> Time {
        self.start.elapsed().into()
    }

    fn wait(&mut self) -> Time {
        while !self.pacer.take_tick(self.now()) {
            thread::sleep(self.pacer.next_deadline() - self.now());
        }
        self.now()
    }
}

pub struct Dedicated {
    pub server: Server,
    /// For players on this machine, who need no relay.
    pub local_address: String,
    /// Setting it ends the match.
    pub stop: Arc<AtomicBool>,
}

impl Dedicated {
    pub fn bind(
        listen: &str,
        relay: Option<&str>,
        inspect_at: Option<&str>,
    ) -> Result<Self, Error> {
        let (quic, builder) = (QuicServer::bind(listen)?, host::server());
        let local_address = quic.join_address().to_string();
        let mut server = match inspect_at {
            Some(_) => builder.ledger(LedgerDetail::WithEntities).build()?,
            None => builder.build()?,
        };
        let join = net::listen(&mut server, quic, relay)?;
        inspect(inspect_at, "server", &mut server)?;
        println!("join with: arena join '{join}'");
        Ok(Self { server, local_address, stop: Arc::default() })
    }

    /// Has Ctrl-C tell the players that the match is over. A second one ends the process.
    pub fn stop_on_signals(&self) -> Result<(), Error> {
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register_conditional_default(signal, self.stop.clone())?;
            signal_hook::flag::register(signal, self.stop.clone())?;
        }
        Ok(())
    }

    pub fn run(mut self, seconds: Option<u32>) -> Result<(), Error> {
        let (mut clock, mut host) = (Metronome::new(), Host::default());
        let mut end = Some(Duration::from_secs(seconds.unwrap_or(u32::MAX).into()).into());
        while !self.server.is_closed() {
            clock.pacer.set_multiplier(self.server.tick_multiplier());
            let now = clock.wait();
            self.server.receive(now);
            host.tick(&mut self.server)?;
            if end.take_if(|&mut end| now >= end || self.stop.load(Ordering::Relaxed)).is_some() {
                self.server.close("the match is over");
            }
            self.server.send(clock.now());
        }
        Ok(())
    }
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
