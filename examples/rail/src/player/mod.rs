//! A client: it mirrors the railway, and serves its player's page.

mod contact;

use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use tickwire::inspect::Inspector;
use tickwire::mirror::{EditId, MirrorClient, MirrorEvent, MirrorOptions, ObjectId};
use tickwire::{Client, DisconnectReason, Time, link};

use crate::alerts::Watch;
use crate::alerts::settings::SettingsFile;
use crate::page::Page;
use crate::railway::{Edit, Railway, now_s};
use crate::{faults, names};
use contact::Contact;

const FRAME: Duration = Duration::from_millis(8);
const MAX_NEWS: usize = 30;

/// Shorter than the library's, so that a server that is back is found soon.
const TIMEOUT: Duration = Duration::from_secs(6);
const REDIAL_INTERVAL: Duration = Duration::from_secs(1);

/// A server that has never answered is given up on after this long.
const JOIN_PATIENCE: Duration = Duration::from_secs(15);

/// How to play.
#[derive(Clone, Debug, clap::Args)]
pub struct PlayerOptions {
    /// The local address of this player's page; port 0 takes any free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0")]
    pub page: String,
    /// The link to simulate, such as rtt=100ms,loss=2%
    #[arg(long, value_name = "SPEC", value_parser = tickwire::read_link_spec)]
    pub link: Option<link::LinkSimulation>,
    /// Keep the alert settings in this file [default: tickwire-rail/alerts.json among your settings]
    #[arg(long, value_name = "FILE")]
    pub alerts: Option<PathBuf>,
    /// Corrupt one object of this player's copy so often, to see it repaired; the page has a button too
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    pub desync_every: Option<u32>,
}

/// A line in the page's log of edits and repairs.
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
    pub(crate) contact: Contact,
    pub(crate) watch: Watch,
    pub(crate) settings: SettingsFile,
    /// Of lines and stations.
    pub(crate) labels: BTreeMap<ObjectId, String>,
    /// The pending edits, in words.
    pub(crate) pending: BTreeMap<EditId, &'static str>,
    pub(crate) news: VecDeque<News>,
    /// What the server's last restart cost.
    pub(crate) restart: Option<String>,
    /// The run of the server that `watch` is about.
    watched_run: Option<u64>,
    faults: usize,
}

/// Joins a server and serves the page, until `stop` is set or the server closes. A server that
/// goes silent is joined again when it is back.
pub fn play(
    address: &str,
    options: &PlayerOptions,
    inspect: Option<&str>,
    stop: &AtomicBool,
) -> Result<()> {
    let page = Page::start(&options.page)?;
    let inspector = inspect.map(Inspector::start).transpose()?;
    let mut player = Player::new(dial(address, options, inspector.as_ref())?, options)?;
    if let Some(inspector) = &inspector {
        println!("inspector: {}", inspector.url().unwrap_or_default());
    }
    println!("your page: {}", page.url());
    let ending = player.run(address, options, &page, inspector.as_ref(), stop);
    let mut words = match &ending {
        Ok(words) => words.clone(),
        Err(error) => format!("The game has ended: {error:#}."),
    };
    ending.iter().for_each(|words| println!("{words}"));
    if !player.pending.is_empty() {
        let edits = Vec::from_iter(player.pending.values().copied()).join(", ");
        let unconfirmed = format!("These edits were never confirmed, and may be lost: {edits}.");
        eprintln!("warning: {unconfirmed}");
        words = format!("{words} {unconfirmed}");
    }
    page.end(words);
    ending.map(drop)
}

fn dial(address: &str, options: &PlayerOptions, inspector: Option<&Inspector>) -> Result<Client> {
    let client = Client::builder(crate::schema()?).timeout(TIMEOUT);
    let client = client.link_simulation(options.link.clone().unwrap_or_default());
    let mut client = client.connect(tickwire::net::connect(address)?)?;
    inspector.inspect(|inspector| inspector.attach(&mut client));
    Ok(client)
}

impl Player {
    fn new(client: Client, options: &PlayerOptions) -> Result<Self> {
        Ok(Self {
            client,
            mirror: MirrorClient::new(Railway::default(), MirrorOptions::default())?,
            contact: Contact::default(),
            watch: Watch::default(),
            settings: SettingsFile::new(options.alerts.clone())?,
            labels: BTreeMap::new(),
            pending: BTreeMap::new(),
            news: VecDeque::new(),
            restart: None,
            watched_run: None,
            faults: 0,
        })
    }

    /// Plays, and says how the game ended.
    fn run(
        &mut self,
        address: &str,
        options: &PlayerOptions,
        page: &Page,
        inspector: Option<&Inspector>,
        stop: &AtomicBool,
    ) -> Result<String> {
        let start = Instant::now();
        let (mut dialled, mut corrupted) = (start, start);
        loop {
            let is_leaving = stop.load(Ordering::Relaxed);
            if is_leaving {
                self.client.disconnect();
            }
            let now = Time::from(start.elapsed());
            self.client.receive(now);
            self.update(now)?;
            page.answer(self);
            inspector.inspect(|inspector| inspector.observe_mirror(self.mirror.status()));
            self.client.send(Time::from(start.elapsed()));
            if options.desync_every.is_some_and(|s| corrupted.elapsed().as_secs() >= u64::from(s)) {
                // There is nothing to corrupt before the world has arrived.
                self.cause_desync().ok();
                corrupted = Instant::now();
            }
            std::thread::sleep(FRAME);
            let Some(reason) = self.client.disconnect_reason() else { continue };
            match reason {
                DisconnectReason::ServerClosed(words) => {
                    return Ok(format!("The server has stopped: {words}."));
                }
                _ if is_leaving => return Ok("You have left the game.".into()),
                DisconnectReason::TimedOut if start.elapsed() < JOIN_PATIENCE => {}
                _ if self.mirror.world().is_none() => bail!("{address}: {reason}"),
                DisconnectReason::TimedOut | DisconnectReason::SeatExpired => {}
                DisconnectReason::ConnectionLost(why) => self.contact.obstacle = Some(why.clone()),
                _ => bail!("{address}: {reason}"),
            }
            if dialled.elapsed() >= REDIAL_INTERVAL {
                dialled = Instant::now();
                match dial(address, options, inspector) {
                    Ok(client) => self.client = client,
                    Err(error) => self.contact.obstacle = Some(error.to_string()),
                }
            }
        }
    }

    pub(crate) fn submit(&mut self, edit: &Edit) -> Result<()> {
        let words = match edit {
            Edit::LayTrack(..) | Edit::AddTrack(..) => "Lay track",
            Edit::RemoveTrack(_) => "Remove track",
            Edit::ChangeSignal { .. } | Edit::SetSignal(..) => "Set signal",
            Edit::ChangeTags { .. } | Edit::TagTrain(..) => "Tag train",
            Edit::SetSpeed(0) => "Pause",
            Edit::SetSpeed(_) => "Set speed",
        };
        self.pending.insert(self.mirror.submit(edit)?, words);
        Ok(())
    }

    /// Corrupts this player's copy alone, for the server to find and repair.
    pub(crate) fn cause_desync(&mut self) -> Result<()> {
        let world = self.mirror.world_mut().context("the world has yet to arrive")?;
        let mut rng = fastrand::Rng::with_seed(world.tick().0);
        faults::plant(world, self.faults, &mut rng).context("there is nothing to corrupt")?;
        self.faults += 1;
        Ok(())
    }

    fn update(&mut self, now: Time) -> Result<()> {
        while self.client.poll_event().is_some() {}
        self.mirror.update(&mut self.client);
        while let Some(event) = self.mirror.poll_event() {
            self.take(event)?;
        }
        let (was_troubled, stats) = (self.contact.trouble().is_some(), &self.mirror.status().stats);
        self.contact.listen(stats.hash_bytes + stats.copy_bytes, now);
        self.follow_server();
        if let Some(trouble) = self.contact.trouble().filter(|_| !was_troubled) {
            eprintln!("warning: {trouble}");
        }
        self.mirror.world().inspect(|world| self.watch.observe(world));
        Ok(())
    }

    /// Alerts start afresh with each run of the server, whose clock may have gone back.
    fn follow_server(&mut self) -> Option<()> {
        let is_following = self.client.is_connected() && self.mirror.lag_ticks().is_some();
        let (world, hosting) =
            (self.mirror.world().filter(|_| is_following)?, self.client.singleton()?);
        if let Some(report) = self.contact.note(hosting, now_s(world)) {
            println!("{report}");
            self.restart = Some(report);
        }
        if self.watched_run.replace(hosting.run) != Some(hosting.run) {
            self.watch = self.settings.watch(world).unwrap_or_else(|error| {
                self.tell(format!("{error:#}. The alerts have their usual settings."), true);
                Watch::default()
            });
        }
        Some(())
    }

    fn take(&mut self, event: MirrorEvent) -> Result<()> {
        let mut words = |edit| self.pending.remove(&edit).unwrap_or("Edit");
        let (text, is_bad) = match event {
            MirrorEvent::Accepted(edit, _) => (format!("{}: accepted.", words(edit)), false),
            MirrorEvent::Refused(edit, why) => {
                (format!("{}: refused, as {why}.", words(edit)), true)
            }
            MirrorEvent::Desync(report) => (format!("Repaired: {report}."), false),
            MirrorEvent::Fallback(fallback) => (format!("{fallback}."), true),
            MirrorEvent::TooSlow { behind_ticks } => (
                format!("This machine fell {behind_ticks} ticks behind, and takes a fresh copy."),
                true,
            ),
            MirrorEvent::Copied => {
                self.labels = self.mirror.world().map(names::labels).unwrap_or_default();
                return Ok(());
            }
            MirrorEvent::Failed(error) => return Err(error.into()),
            _ => return Ok(()),
        };
        self.tell(text, is_bad);
        Ok(())
    }

    fn tell(&mut self, text: String, is_bad: bool) {
        self.news.push_front(News { text, is_bad });
        self.news.truncate(MAX_NEWS);
    }
}
