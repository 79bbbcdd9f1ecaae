//! Host migration: a match that a player hosts goes on when that player goes.
//!
//! Every player, the host too, keeps a [`Migration`] beside their client:
//!
//! ```
//! # use tickwire_core::migration::{Migration, MigrationEvent};
//! # use tickwire_core::{Client, Server, Time};
//! # fn frame(migration: &mut Migration, server: &mut Option<Server>, client: &mut Client, now: Time) {
//! // After the frame's calls to `send`:
//! if let Some(new) = migration.update(now, server.as_mut(), client) {
//!     *server = Some(new);
//! }
//! while let Some(event) = migration.poll_event() {
//!     if let MigrationEvent::Deposed = event {
//!         *server = None;
//!     }
//! }
//! # }
//! ```

mod following;
mod hosting;
mod post;
mod protocol;

use std::collections::BTreeMap;
use std::error::Error;
use std::fmt;
use std::time::Duration;

use self::following::Following;
use self::hosting::{Hosting, Options};
use self::post::Post;
use self::protocol::{Book, Claim, Contact, Letter, Purpose};
use crate::checkpoint::Checkpoint;
use crate::session::{Events, ReconnectTicket, Uptime};
use crate::transport::Transport;
use crate::{Client, PlayerId, Server, ServerBuilder, Time};

/// How long a host that leaves goes on trying to hand the match over.
const LONGEST_HANDOVER: Duration = Duration::from_secs(10);
/// And to tell the rest, once the successor has it. The new host tells them too.
const LAST_CALL: Duration = Duration::from_secs(1);

/// How players reach each other. `tickwire::net::Peers` is one for real networks, and
/// [`Machine`](crate::harness::Machine) one for tests.
pub trait Rendezvous: Send + Sync + 'static {
    /// A new server's transport, and the join string by which others reach and trust it.
    ///
    /// A player for whom this fails can vote and follow, and cannot host.
    fn listen(&mut self) -> Result<(Box<dyn Transport>, String), Box<dyn Error>>;

    /// A client's transport, to a string that another player's `listen` gave.
    fn connect(&mut self, join: &str) -> Result<Box<dyn Transport>, Box<dyn Error>>;
}

/// From [`Migration::poll_event`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum MigrationEvent {
    /// The match has another host, and the client is on its way there.
    #[non_exhaustive]
    HostChanged {
        /// Who it is.
        host: PlayerId,
        /// The first host is 1, and each later one has a higher number.
        number: u32,
        /// What new players join by from now on.
        join: String,
    },
    /// This player is the new host. [`Migration::update`] has given the server, which goes on from
    /// this checkpoint.
    Promoted(Checkpoint),
    /// The others went on without this host. Drop the server: the client joins them as a player.
    Deposed,
    /// This player cannot host, or cannot keep successors, for the cause given. They play on.
    Failed(String),
}

/// A host that has left, until its successor has the match.
struct Handover {
    server: Server,
    /// `None` if there was no successor, and the server is closing.
    hosting: Option<Hosting>,
    due: Time,
    deadline: Time,
}

/// One player's part in keeping a match going: as its host, a successor or a voter.
pub struct Migration {
    builder: ServerBuilder,
    options: Options,
    uptime: Uptime,
    post: Post,
    has_tried_post: bool,
    /// `None` until a host has been heard from. A dedicated server never is.
    claim: Option<Claim>,
    /// Only a host or a successor, past or present, has any contacts.
    book: Book,
    following: Following,
    hosting: Option<Hosting>,
    handover: Option<Handover>,
    events: Events<MigrationEvent>,
}

impl Migration {
    /// `server` is what this player would host with.
    pub fn new(rendezvous: impl Rendezvous, server: ServerBuilder) -> Self {
        Self {
            builder: server,
            options: Options { bytes_per_second: 32_000, may_succeed: Box::new(|_| true) },
            uptime: Uptime::default(),
            post: Post::new(Box::new(rendezvous)),
            has_tried_post: false,
            claim: None,
            book: Book::new(),
            following: Following::default(),
            hosting: None,
            handover: None,
            events: Events::default(),
        }
    }

    /// What a host may spend on each successor. The default is 32,000. A world that needs more is
    /// sent less often, and so loses more when its host dies.
    #[must_use]
    pub fn bytes_per_second(mut self, bytes: u32) -> Self {
        self.options.bytes_per_second = bytes;
        self
    }

    /// Whom a host may pick as a successor, who learns all that is hidden. The default is anyone
    /// but a spectator.
    #[must_use]
    pub fn may_succeed(mut self, rule: impl Fn(PlayerId) -> bool + Send + Sync + 'static) -> Self {
        self.options.may_succeed = Box::new(rule);
        self
    }

    /// Call it once a frame, after `send`, with the server if this player has one. It gives a new
    /// server when this player becomes the host.
    #[must_use = "a new server must be run"]
    pub fn update(
        &mut self,
        now: Time,
        server: Option<&mut Server>,
        client: &mut Client,
    ) -> Option<Server> {
        self.uptime.advance(now);
        self.events.trim();
        self.hand_over();
        let ticket = client.ticket()?;
        if client.disconnect_reason().is_some() {
            self.post.close();
            return None;
        }
        let is_hosting = match server.filter(|_| self.hosting.is_some() || self.claim.is_none()) {
            Some(server) => self.host(server, ticket),
            None => self.follow(client, ticket.player()),
        };
        self.read_letters(client, ticket, is_hosting);
        let is_elected =
            !is_hosting && self.following.is_elected(ticket.player(), self.uptime.awake);
        let promoted = is_elected.then(|| self.take_over(client, ticket.player()));
        let promoted = promoted.and_then(|it| it.map_err(|cause| self.fail(cause)).ok());
        self.write_letters(ticket);
        promoted
    }

    /// The next thing that has happened.
    pub fn poll_event(&mut self) -> Option<MigrationEvent> {
        self.events.pop()
    }

    /// Who hosts. `None` in a match that has no migration.
    pub fn host_player(&self) -> Option<PlayerId> {
        self.claim.as_ref().map(|claim| claim.player)
    }

    /// Who would take over, the first choice first.
    pub fn successors(&self) -> Vec<PlayerId> {
        match &self.hosting {
            Some(hosting) => hosting.successors().collect(),
            None => self
                .following
                .roster
                .iter()
                .flat_map(|it| &it.successors)
                .map(|it| it.player)
                .collect(),
        }
    }

    /// Leaves a match that this player hosts, and passes it on with nothing lost. With no successor,
    /// it closes the server.
    ///
    /// Call it after `send`. Go on with [`update`](Self::update) and the client's frames while
    /// [`is_leaving`](Self::is_leaving), which is 10 s at most.
    pub fn leave(&mut self, mut server: Server, client: &mut Client) {
        let now = self.uptime.awake;
        let hosting =
            self.hosting.take().and_then(|mut it| it.leave(&server, &self.book, now).then_some(it));
        if hosting.is_none() {
            server.close("the host left");
        }
        self.handover =
            Some(Handover { server, hosting, due: now, deadline: now + LONGEST_HANDOVER });
        self.following = Following::default();
        client.disconnect();
    }

    /// Whether [`leave`](Self::leave) is still under way.
    pub fn is_leaving(&self) -> bool {
        self.handover.is_some()
    }

    fn fail(&mut self, cause: String) {
        tracing::warn!(cause, "this player cannot host");
        self.events.push(MigrationEvent::Failed(cause));
    }

    fn open_post(&mut self) {
        if !std::mem::replace(&mut self.has_tried_post, true) {
            self.post.open().unwrap_or_else(|cause| self.fail(cause));
        }
    }

    fn host(&mut self, server: &mut Server, ticket: ReconnectTicket) -> bool {
        self.open_post();
        let (now, player, address) = (self.uptime.awake, ticket.player(), &self.post.address);
        let first = || Claim { number: 1, player, join: String::new(), address: address.clone() };
        let hosting = self.hosting.get_or_insert_with(|| Hosting::new(server, &Book::new(), now));
        self.book
            .entry(player)
            .or_insert_with(|| Contact { key: ticket.hash(), address: address.clone() });
        if let Err(error) = hosting.update(
            server,
            (self.claim.get_or_insert_with(first), &mut self.book),
            &self.options,
            now,
        ) {
            self.hosting = Some(Hosting::default());
            self.fail(error.to_string());
        }
        true
    }

    fn follow(&mut self, client: &mut Client, player: PlayerId) -> bool {
        self.following.update(client, (self.post.addresses(), &mut self.book), self.uptime.awake);
        if self.following.reader.is_some() {
            self.post.stand_by();
        }
        if let Some(roster) = &self.following.roster {
            self.claim = Some(roster.claim.clone());
            roster
                .heir()
                .filter(|it| it.player != player)
                .into_iter()
                .for_each(|it| self.move_to(it, client));
            self.open_post();
        }
        false
    }

    /// The world stands still, and the server only sends.
    fn hand_over(&mut self) {
        let Uptime { now, awake, .. } = self.uptime;
        self.handover.take_if(|Handover { server, hosting, due, deadline }| {
            server.receive(now);
            if let Some((hosting, claim)) = hosting.as_mut().zip(self.claim.as_ref()) {
                hosting.update(server, (claim, &mut self.book), &self.options, awake).ok();
            }
            if awake >= *due {
                server.send(now);
                *due = (*due + server.tick_interval()).max(awake);
            }
            let (heir_knows, all_know) =
                hosting.as_ref().map(|it| it.has_told(server)).unwrap_or_default();
            if heir_knows {
                *deadline = (awake + LAST_CALL).min(*deadline);
            }
            server.is_closed() || all_know || awake >= *deadline
        });
    }

    fn read_letters(&mut self, client: &mut Client, ticket: ReconnectTicket, is_hosting: bool) {
        let Uptime { now, awake, .. } = self.uptime;
        for (bytes, caller) in self.post.collect(now) {
            let key = |letter: &Letter| match letter.purpose {
                Purpose::Vote => self.book.get(&letter.player).map(|it| it.key),
                _ => (letter.player == ticket.player()).then(|| ticket.hash()),
            };
            let (Some((letter, key)), Some(claim)) =
                (Letter::open(&bytes, key), self.claim.clone())
            else {
                continue;
            };
            let (player, is_same) = (letter.player, letter.claim.rank() == claim.rank());
            let is_own = letter.claim.player == player;
            let mut answer = vec![0];
            match letter.purpose {
                Purpose::Vote => {
                    if is_same && player != claim.player {
                        self.following.note_vote(player, awake);
                    }
                    let purpose = if is_hosting && self.hosting.is_some() {
                        Purpose::Hosting
                    } else {
                        Purpose::Hearsay
                    };
                    answer = Letter { purpose, player, claim }.seal(&key);
                }
                // A host has passed the match to this player, who did not hear it.
                _ if is_own && letter.claim.number.checked_sub(1) == Some(claim.number) => {
                    self.following.inherit(player)
                }
                _ if !is_own && letter.claim.rank() > claim.rank() => {
                    self.move_to(letter.claim, client)
                }
                Purpose::Hosting if is_same => self.following.note_host(awake),
                _ => {}
            }
            caller.into_iter().for_each(|caller| self.post.answer(caller, &answer, now));
        }
    }

    /// A player who suspects the host asks it and the successors. A host tells those who are absent.
    fn write_letters(&mut self, ticket: ReconnectTicket) {
        let (Uptime { now, awake, .. }, mut letters) = (self.uptime, BTreeMap::new());
        let Some(claim) = &self.claim else { return };
        let seal =
            |purpose, player, key| Letter { purpose, player, claim: claim.clone() }.seal(key);
        for player in self.hosting.iter().flat_map(|it| it.absentees(awake)) {
            letters.extend(
                self.book
                    .get(&player)
                    .map(|it| (it.address.clone(), Some(seal(Purpose::Hosting, player, &it.key)))),
            );
        }
        if let Some(candidates) = self.following.candidates() {
            let key = ticket.hash();
            let vote = Some(seal(Purpose::Vote, ticket.player(), &key));
            let for_successors = vote.clone().filter(|_| self.following.is_voting(awake));
            letters.extend(
                candidates.iter().map(|it| (it.addresses.post.clone(), for_successors.clone())),
            );
            letters.insert(claim.address.clone(), vote);
            letters.remove(&self.post.address);
        }
        self.post.send(letters, now);
    }

    fn move_to(&mut self, claim: Claim, client: &mut Client) {
        match self.post.rendezvous.connect(&claim.join) {
            Ok(transport) => client.move_to(transport),
            Err(error) => return tracing::warn!(%error, "the new host cannot be dialled"),
        }
        self.hosting.take().into_iter().for_each(|_| self.events.push(MigrationEvent::Deposed));
        self.following.start_over(&claim, self.uptime.awake);
        self.announce(claim);
    }

    fn announce(&mut self, claim: Claim) {
        let Claim { player: host, number, join, .. } = claim.clone();
        tracing::info!(host = host.0, number, "the match has another host");
        self.events.push(MigrationEvent::HostChanged { host, number, join });
        self.claim = Some(claim);
    }

    fn take_over(&mut self, client: &mut Client, player: PlayerId) -> Result<Server, String> {
        let (Some(reader), Some(roster)) = (self.following.reader.take(), &self.following.roster)
        else {
            return Err("there is no checkpoint".into());
        };
        let (checkpoint, old) = (reader.checkpoint(), roster.claim.clone());
        let mut server =
            self.builder.clone().restore(&checkpoint).map_err(|error| error.to_string())?;
        let (transport, join) = self.post.take_standby()?;
        server.listen(transport);
        if roster.is_leaving {
            server.give_up_seat(old.player);
            self.book.remove(&old.player);
        }
        client.move_to(Box::new(server.local_transport()));
        self.following = Following::default();
        self.hosting = Some(Hosting::new(&mut server, &self.book, self.uptime.awake));
        self.events.push(MigrationEvent::Promoted(checkpoint));
        self.announce(Claim {
            number: old.number.saturating_add(1),
            player,
            join,
            address: self.post.address.clone(),
        });
        Ok(server)
    }
}

impl fmt::Debug for Migration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Migration").field("host", &self.host_player()).finish_non_exhaustive()
    }
}
