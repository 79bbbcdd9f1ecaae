//! The server: one railway, over QUIC, with an optional save file.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use anyhow::{Context, Result};
use tickwire::inspect::Inspector;
use tickwire::mirror::{MirrorEvent, MirrorOptions, MirrorServer, World};
use tickwire::quic::{Identity, QuicServer};
use tickwire::replay::Recorder;
use tickwire::tick::Pacer;
use tickwire::{LedgerDetail, Server, ServerEvent, Time};
use tickwire_save::{Background, SaveFile};

use crate::hosting::Progress;
use crate::railway::Railway;
use crate::{TICK_RATE_HZ, cursors};

/// How to serve.
#[derive(Clone, Debug, clap::Args)]
pub struct HostOptions {
    /// The UDP address that players join
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7777")]
    pub listen: String,
    /// Lets friends join from behind any router, by this relay: what `tickwire relay` printed, or `public`
    #[arg(long, value_name = "STRING")]
    pub relay: Option<String>,
    /// Keep the railway in this file; one that exists is opened, and the feed is not read
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
    /// Keep the server's certificate in this file, so that its join address stays the same [default with --save: the save's name and .identity]
    #[arg(long, value_name = "FILE")]
    pub identity: Option<PathBuf>,
    /// Serve the inspector at this address, such as 127.0.0.1:7878
    #[arg(long, value_name = "ADDR")]
    pub inspect: Option<String>,
    /// Record the session in this file, as copies of the railway and its edits
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,
}

/// A server that is listening.
#[derive(Debug)]
pub struct Host {
    server: Server,
    mirror: MirrorServer<Railway>,
    progress: Progress,
    inspector: Option<Inspector>,
    recorder: Option<Recorder>,
    join_address: String,
}

impl Host {
    /// Opens the save, or has `create` make a railway, and listens.
    pub fn start(
        options: &HostOptions,
        create: impl FnOnce(&mut Railway) -> Result<World>,
    ) -> Result<Self> {
        let (mut railway, settings) = (Railway::default(), MirrorOptions::default());
        let mirror = match &options.save {
            Some(path) => MirrorServer::open(
                railway,
                Background::new(SaveFile::new(path))?,
                settings,
                create,
            )?,
            None => {
                let world = create(&mut railway)?;
                MirrorServer::new(railway, world, settings)?
            }
        };
        // Players can only rejoin a server that still has the certificate in their address.
        let beside_save = options.save.as_ref().map(|save| save.with_added_extension("identity"));
        let identity = options.identity.clone().or(beside_save);
        let identity = identity.map_or_else(Identity::generate, Identity::load_or_create)?;
        let quic = QuicServer::builder().identity(identity).bind(&options.listen)?;
        let server = Server::builder(crate::schema()?).tick_rate(TICK_RATE_HZ);
        let mut server = server.ledger(LedgerDetail::Standard).build()?;
        let join_address = tickwire::net::listen(&mut server, quic, options.relay.as_deref())?;
        let recorder =
            options.record.as_ref().map(|path| Recorder::start(&mut server, path)).transpose()?;
        let recorder = recorder.map(|it| it.on_error(|error| eprintln!("error: {error}")));
        let inspector = options.inspect.as_ref().map(Inspector::start).transpose()?;
        if let Some(inspector) = &inspector {
            inspector.attach(&mut server);
            println!("inspector: {}", inspector.url().unwrap_or_default());
        }
        println!(
            "{} objects; others join with: rail join {join_address}",
            mirror.world().object_count()
        );
        Ok(Self {
            server,
            progress: Progress::new(&mirror),
            mirror,
            inspector,
            recorder,
            join_address,
        })
    }

    /// The address and fingerprint that players join with.
    pub fn join_address(&self) -> &str {
        &self.join_address
    }

    /// Plays until `stop` is set, then saves and tells the players.
    pub fn run(mut self, stop: &AtomicBool) -> Result<()> {
        let start = Instant::now();
        let now = || Time::from(start.elapsed());
        let mut pacer = Pacer::new(TICK_RATE_HZ);
        let mut saved = None;
        while !self.server.is_closed() {
            if saved.is_none() && stop.load(Ordering::Relaxed) {
                saved = Some(self.close());
            }
            std::thread::sleep(pacer.next_deadline() - now());
            while pacer.take_tick(now()) {
                self.server.receive(now());
                if saved.is_none() {
                    self.play()?;
                }
                self.server.send(now());
            }
        }
        saved.transpose()?;
        Ok(self.recorder.map_or(Ok(()), Recorder::finish)?)
    }

    fn close(&mut self) -> Result<()> {
        let saved = self.mirror.save();
        self.progress.update(&self.mirror);
        let failure = if saved.is_ok() { "" } else { "the last save failed, so " };
        let words = format!("{failure}{}", self.progress.hosting.describe_save());
        self.server.close(&words);
        saved.context(words.clone()).map(|()| println!("stopped: {words}"))
    }

    fn play(&mut self) -> Result<()> {
        while let Some(event) = self.server.poll_event() {
            match event {
                ServerEvent::Joined(player) => println!("{player} joined"),
                ServerEvent::Left(player, reason) => println!("{player} left: {reason}"),
                _ => {}
            }
        }
        cursors::update(&mut self.server)?;
        self.mirror.update(&mut self.server);
        let was_failing = self.progress.hosting.is_failing;
        self.progress.update(&self.mirror);
        if was_failing && !self.progress.hosting.is_failing {
            println!("the save can be written again");
        }
        while let Some(event) = self.mirror.poll_event() {
            match event {
                MirrorEvent::Desync(report) => println!("{report}"),
                MirrorEvent::Fallback(fallback) => println!("{fallback}"),
                MirrorEvent::Failed(error) => {
                    self.progress.hosting.is_failing = true;
                    eprintln!("error: {error}");
                }
                _ => {}
            }
        }
        self.server.set_singleton(&self.progress.hosting)?;
        if let Some(inspector) = &self.inspector {
            inspector.observe_mirror(self.mirror.status());
        }
        Ok(())
    }
}
