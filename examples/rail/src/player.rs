//! A client: it mirrors the railway, and serves its player's page.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use tickwire::inspect::Inspector;
use tickwire::mirror::{EditId, MirrorClient, MirrorEvent, MirrorOptions};
use tickwire::quic::QuicClient;
use tickwire::{Client, DisconnectReason, Time, link};

use crate::alerts::Watch;
use crate::cursors;
use crate::page::Page;
use crate::railway::{Edit, Railway};

const FRAME: Duration = Duration::from_millis(8);
const MAX_NEWS: usize = 30;

/// How to play.
#[derive(Clone, Debug, clap::Args)]
pub struct PlayerOptions {
    /// The local address of this player's page; port 0 takes any free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0")]
    pub page: String,
    /// The link to simulate, such as rtt=100ms,loss=2%
    #[arg(long, value_name = "SPEC", value_parser = tickwire::read_link_spec)]
    pub link: Option<link::LinkSimulation>,
}

/// A line in the page's log of edits and desyncs.
#[derive(Clone, Debug, serde::Serialize)]
pub(crate) struct News {
    text: String,
    is_bad: bool,
}

/// One player's end.
#[derive(Debug)]
pub(crate) struct Player {
    pub(crate) client: Client,
    pub(crate) mirror: MirrorClient<Railway>,
    pub(crate) watch: Watch,
    /// The pending edits, in words.
    pub(crate) pending: BTreeMap<EditId, &'static str>,
    pub(crate) news: VecDeque<News>,
}

/// Joins a server and serves the page, until `stop` is set or the server closes.
pub fn play(
    address: &str,
    options: &PlayerOptions,
    inspect: Option<&str>,
    stop: &AtomicBool,
) -> Result<()> {
    let page = Page::start(&options.page)?;
    let client = Client::builder(cursors::schema()?)
        .link_simulation(options.link.clone().unwrap_or_default());
    let mut player = Player {
        client: client.connect(QuicClient::connect(address)?)?,
        mirror: MirrorClient::new(Railway::default(), MirrorOptions::default())?,
        watch: Watch::default(),
        pending: BTreeMap::new(),
        news: VecDeque::new(),
    };
    let inspector = inspect.map(Inspector::start).transpose()?;
    if let Some(inspector) = &inspector {
        inspector.attach(&mut player.client);
        println!("inspector: {}", inspector.url().unwrap_or_default());
    }
    println!("your page: {}", page.url());
    let start = Instant::now();
    while player.client.disconnect_reason().is_none() {
        if stop.load(Ordering::Relaxed) {
            player.client.disconnect();
        }
        player.client.receive(Time::from(start.elapsed()));
        player.update()?;
        page.answer(&mut player);
        inspector.iter().for_each(|inspector| inspector.observe_mirror(player.mirror.status()));
        player.client.send(Time::from(start.elapsed()));
        std::thread::sleep(FRAME);
    }
    match player.client.disconnect_reason().filter(|_| !stop.load(Ordering::Relaxed)) {
        Some(reason @ DisconnectReason::ServerClosed(_)) => println!("{reason}"),
        Some(reason) => bail!("{address}: {reason}"),
        None => {}
    }
    Ok(())
}

impl Player {
    pub(crate) fn submit(&mut self, edit: &Edit) -> Result<()> {
        let words = match edit {
            Edit::AddTrack(..) => "Lay track",
            Edit::RemoveTrack(_) => "Remove track",
            Edit::SetSignal(..) => "Set signal",
            Edit::TagTrain(..) => "Tag train",
            Edit::SetSpeed(0) => "Pause",
            Edit::SetSpeed(_) => "Set speed",
        };
        self.pending.insert(self.mirror.submit(edit)?, words);
        Ok(())
    }

    fn update(&mut self) -> Result<()> {
        while self.client.poll_event().is_some() {}
        self.mirror.update(&mut self.client);
        while let Some(event) = self.mirror.poll_event() {
            let mut words = |edit| self.pending.remove(&edit).unwrap_or("Edit");
            let (text, is_bad) = match event {
                MirrorEvent::Accepted(edit, _) => (format!("{}: accepted.", words(edit)), false),
                MirrorEvent::Refused(edit, why) => {
                    (format!("{}: refused, as {why}.", words(edit)), true)
                }
                MirrorEvent::Desync(report) => (format!("{report}."), true),
                MirrorEvent::Fallback(fallback) => (format!("{fallback}."), true),
                MirrorEvent::TooSlow { behind_ticks } => (
                    format!(
                        "This machine fell {behind_ticks} ticks behind, and takes a fresh copy."
                    ),
                    true,
                ),
                MirrorEvent::Failed(error) => return Err(error.into()),
                _ => continue,
            };
            self.news.push_front(News { text, is_bad });
            self.news.truncate(MAX_NEWS);
        }
        self.mirror.world().inspect(|world| self.watch.observe(world));
        Ok(())
    }
}
