//! A match on real sockets and the real clock.

use std::thread;
use std::time::{Duration, Instant};

use football::bot::Bot;
use football::host::{self, Host};
use football::player::{self, Scene};
use football::protocol::TICK_RATE;
use football::{Error, rules};
use tickwire::inspect::Inspector;
use tickwire::prediction::{InputDelay, PredictionOptions};
use tickwire::quic::QuicServer;
use tickwire::replay::{Recordable, Recorder};
use tickwire::tick::Pacer;
use tickwire::{Server, Time, net};

use crate::{Cli, window};

pub fn play(cli: Cli) -> Result<(), Error> {
    if cfg!(target_os = "linux") && std::env::var_os("DISPLAY").is_none() {
        return Err(
            "there is no display for a window (set DISPLAY, or try `football trial`)".into()
        );
    }
    let (address, of_server) =
        cli.join.clone().map_or_else(|| start_server(&cli), |it| Ok((it, None)))?;
    let client = player::client().link_simulation(cli.netcode.link.clone());
    let mut client = client.connect(net::connect(&address)?)?;
    let delay = InputDelay::RoundTripUpTo(Duration::from_millis(cli.netcode.input_delay));
    client.set_prediction(PredictionOptions::default().input_delay(delay));
    let recorder = if cli.join.is_some() { record(&cli, &mut client)? } else { of_server };
    if let Some(address) = cli.inspect {
        let inspector = Inspector::builder().listen(address).title("football").start()?;
        println!("inspect the client at {}", inspector.url().unwrap_or_default());
        inspector.attach(&mut client);
    }
    window::open(client)?;
    Ok(recorder.map_or(Ok(()), Recorder::finish)?)
}

fn record(cli: &Cli, end: &mut impl Recordable) -> Result<Option<Recorder>, Error> {
    let recorder = cli.record.as_ref().map(|path| Recorder::start(end, path)).transpose()?;
    Ok(recorder.map(|it| it.on_error(|error| eprintln!("recording has stopped: {error}"))))
}

/// Gives the address to join it by. It runs until the window closes.
fn start_server(cli: &Cli) -> Result<(String, Option<Recorder>), Error> {
    let (quic, bots) = (QuicServer::bind(cli.listen.as_str())?, cli.bots);
    let address = quic.join_address().to_string();
    let mut server = host::server().relay_inputs(!cli.netcode.no_relay).build()?;
    let join = net::listen(&mut server, quic, cli.relay.as_deref())?;
    if bots < 3 || cli.relay.is_some() {
        println!("join with: football --join '{join}'");
    }
    let recorder = record(cli, &mut server)?;
    thread::spawn(move || serve(server, bots).inspect_err(|error| eprintln!("error: {error}")));
    Ok((address, recorder))
}

/// The bots are clients like any other, in the server's thread.
fn serve(mut server: Server, bot_count: u8) -> Result<(), Error> {
    let (mut host, mut bots) = (Host::new(&mut server)?, Vec::new());
    for number in 0..bot_count {
        let seed = u64::from(std::process::id()) + u64::from(number);
        bots.push((server.connect_local(player::client())?, Bot::new(seed)));
    }
    let (start, mut pacer) = (Instant::now(), Pacer::new(TICK_RATE));
    let now = || Time::from(start.elapsed());
    loop {
        pacer.set_multiplier(server.tick_multiplier());
        while !pacer.take_tick(now()) {
            thread::sleep(pacer.next_deadline() - now());
        }
        server.receive(now());
        host.tick(&mut server)?;
        server.send(now());
        for (client, bot) in &mut bots {
            client.receive(now());
            client.predict(&bot.decide(&Scene::of(client)), rules::step)?;
            client.send(now());
        }
    }
}
