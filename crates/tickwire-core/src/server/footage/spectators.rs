//! Players who are sent a feed in place of snapshots. Those with the same view share one.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::ServerFootage;
use crate::footage::{Backlog, Draft, Feed, FeedMessage, Lens, MarkKind, Moment, Spectating};
use crate::link::{Channel, Link};
use crate::session::{DisconnectReason, Service, Warning};
use crate::{PlayerId, Server, Tick};

/// A spectator who falls further behind than this, and than a segment, skips ahead.
const GRACE_SECONDS: f64 = 10.0;
const WINDOW_BYTES: usize = 256 << 10;
const PIECE_BYTES: usize = 32 << 10;

struct Spectator {
    view: Spectating,
    /// The one that has been told to start, with this view.
    connection: Option<u64>,
    /// The number of the next block, and how much of it has been queued.
    next: Option<(u64, usize)>,
    acknowledged: Option<Tick>,
    /// It has never been in the game.
    is_onlooker: bool,
}

impl Spectator {
    /// Queues the blocks up to `due` that the link has room for.
    fn send(&mut self, (connection, link): (u64, &mut Link), backlog: &Backlog, due: Tick) {
        let mut queue = |kind: u8, bytes: &[u8], token| {
            link.undelivered_bytes(Service::Feed.stream()) < WINDOW_BYTES
                && (Service::Feed.send(
                    link,
                    Channel::ReliableOrdered,
                    &[&[kind], bytes].concat(),
                    token,
                ))
                .is_ok()
        };
        let is_lost = self.next.is_some_and(|(number, _)| number < backlog.numbers().start);
        if self.connection != Some(connection) || is_lost {
            if !queue(FeedMessage::START, &due.0.to_le_bytes(), None) {
                return;
            }
            (self.connection, self.next) = (Some(connection), None);
        }
        self.next = self.next.or_else(|| Some((backlog.key_at(due)?, 0)));
        while let Some((number, start)) = self.next
            && let Some((tick, block)) = backlog.get(number).filter(|block| block.0 <= due)
            && let end = block.len().min(start + PIECE_BYTES)
            && queue(FeedMessage::BYTES, &block[start..end], (end == block.len()).then_some(tick.0))
        {
            self.next = Some(if end == block.len() { (number + 1, 0) } else { (number, end) });
        }
    }
}

pub(super) struct Spectators {
    /// What a client that joins as a spectator is shown.
    usual: Option<Spectating>,
    players: BTreeMap<PlayerId, Spectator>,
    feeds: BTreeMap<Spectating, (Feed, Backlog)>,
    /// On a server that passes on another's feed: its blocks, and the next to take from its client.
    upstream: Option<(Backlog, u64)>,
}

impl Spectators {
    pub(super) fn new(usual: Option<Spectating>) -> Self {
        Self { usual, players: BTreeMap::new(), feeds: BTreeMap::new(), upstream: None }
    }

    pub(super) fn is_idle(&self) -> bool {
        self.players.is_empty()
    }

    /// A delayed feed must be running before its first spectator comes, or they would wait.
    fn standing(&self) -> Option<Spectating> {
        self.usual.filter(|view| !view.delay.is_zero())
    }

    /// Whether any feed takes it.
    pub(super) fn push(&mut self, moment: &Arc<Moment>, draft: &mut Draft) -> bool {
        let standing = self.standing();
        self.feeds.retain(|&view, _| {
            Some(view) == standing || self.players.values().any(|it| it.view == view)
        });
        for (feed, _) in self.feeds.values_mut() {
            feed.push(moment);
            if !feed.has_world() {
                draft.start_whole();
            }
        }
        !self.feeds.is_empty()
    }
}

impl ServerFootage {
    pub(in crate::server) fn note_arrived(&mut self, player: PlayerId, tick: Tick) {
        if let Some(spectator) = self.spectators.players.get_mut(&player) {
            spectator.acknowledged = Some(tick);
        }
    }
}

/// # Spectators
impl Server {
    /// Makes a player a spectator, changes what they are shown, or with `None` takes them back
    /// into the game. It lasts through a reconnect, and does nothing for one who has left.
    ///
    /// A spectator's client reads and draws the feed as it does the game, and predicts nothing.
    /// Messages to many reach it only through the feed. Those to it alone come at once.
    pub fn spectate(&mut self, player: PlayerId, view: impl Into<Option<Spectating>>) {
        let view = view.into();
        if !self.sessions.has_seat(player) || view == self.spectating(player) {
            return;
        }
        self.sessions.set_spectating(player, view.is_some());
        let Some(view) = view else { return self.end_spectating(player) };
        let is_onlooker = self.is_onlooker(player);
        let spectator =
            Spectator { view, connection: None, next: None, acknowledged: None, is_onlooker };
        self.footage.spectators.players.insert(player, spectator);
        self.open_feed(view);
    }

    /// What a player is shown, if they are a spectator.
    pub fn spectating(&self, player: PlayerId) -> Option<Spectating> {
        Some(self.footage.spectators.players.get(&player)?.view)
    }

    fn end_spectating(&mut self, player: PlayerId) {
        if self.is_onlooker(player) {
            self.mark(|| MarkKind::Joined(player));
        }
        self.forget_spectator(player);
        // The client goes on showing the feed until it has a snapshot, even of an empty world.
        self.replication.note_loaded(player);
        self.replication.note_message(player, &[]);
        let end = [&[FeedMessage::END][..], &self.tick().0.to_le_bytes()].concat();
        if self.is_connected(player)
            && self
                .send_service(player, Service::Feed, Channel::ReliableOrdered, &end, None)
                .is_err()
        {
            self.with_sessions(|sessions, _| sessions.send_away(player, DisconnectReason::TooSlow));
        }
    }

    pub(super) fn open_standing_feed(&mut self) {
        self.footage.spectators.standing().into_iter().for_each(|view| self.open_feed(view));
    }

    fn open_feed(&mut self, view: Spectating) {
        let spectators = &self.footage.spectators;
        if spectators.upstream.is_none() && !spectators.feeds.contains_key(&view) {
            self.start_capture();
            let (tick, ServerFootage { header, history, spectators, .. }) =
                (self.tick(), &mut self.footage);
            let first = tick - header.ticks_in(view.delay.as_secs_f64());
            let feed = Feed::new(header, history, first, Lens::new(view, None));
            spectators.feeds.insert(view, (feed, Backlog::default()));
        }
    }

    /// A player has a new connection. `asks` if it is their first, and they come to watch.
    pub(in crate::server) fn welcome_spectator(&mut self, player: PlayerId, asks: bool) {
        let Spectators { usual, upstream, .. } = &self.footage.spectators;
        match usual.filter(|_| asks || upstream.is_some()) {
            _ if self.spectating(player).is_some() => self.sessions.set_spectating(player, true),
            view => self.seat_spectator(player, view, true),
        }
    }

    pub(in crate::server) fn seat_spectator(
        &mut self,
        player: PlayerId,
        view: Option<Spectating>,
        is_onlooker: bool,
    ) {
        self.spectate(player, view);
        let spectator = self.footage.spectators.players.get_mut(&player);
        spectator.into_iter().for_each(|spectator| spectator.is_onlooker = is_onlooker);
    }

    /// A replay has no marks for those who only came to watch.
    pub(in crate::server) fn is_onlooker(&self, player: PlayerId) -> bool {
        self.footage.spectators.players.get(&player).is_some_and(|it| it.is_onlooker)
    }

    pub(in crate::server) fn forget_spectator(&mut self, player: PlayerId) {
        self.footage.spectators.players.remove(&player);
    }

    /// For a spectator: the newest tick that has reached them, and the last that matters.
    pub(in crate::server) fn feed_progress(
        &self,
        player: PlayerId,
    ) -> Option<(Option<Tick>, Tick)> {
        let Spectators { players, upstream, .. } = &self.footage.spectators;
        let newest = upstream.as_ref().and_then(|(backlog, _)| backlog.newest());
        Some((players.get(&player)?.acknowledged, newest.unwrap_or(self.footage.last_change)))
    }

    /// Makes every player a spectator of these blocks, and takes those that are new.
    pub(crate) fn relay_feed(&mut self, theirs: &Backlog) {
        if self.footage.spectators.upstream.is_none() {
            let view = Spectating::public();
            let spectators = &mut self.footage.spectators;
            (spectators.usual, spectators.upstream) = (Some(view), Some(Default::default()));
            spectators.feeds.clear();
            self.sessions.take_spectators(view);
            Vec::from_iter(self.sessions.seated())
                .into_iter()
                .for_each(|it| self.spectate(it, view));
        }
        let Some((ours, next)) = &mut self.footage.spectators.upstream else { return };
        let numbers = theirs.numbers();
        if !(numbers.start..=numbers.end).contains(next) {
            ours.restart();
            *next = numbers.start;
        }
        for (_, block) in (*next..numbers.end).filter_map(|number| theirs.get(number)) {
            ours.extend(block).expect("a backlog takes the blocks of another");
        }
        *next = numbers.end;
    }

    pub(super) fn serve_spectators(&mut self) {
        let (tick, ServerFootage { header, spectators, .. }) = (self.tick(), &mut self.footage);
        let Spectators { players, feeds, upstream, .. } = spectators;
        let grace = header.ticks_in(GRACE_SECONDS);
        // `None` until the match is as old as the delay.
        let due = |view: &Spectating| {
            tick.0.checked_sub(header.ticks_in(view.delay.as_secs_f64())).map(Tick)
        };
        feeds.retain(|view, (feed, backlog)| {
            let packed = feed.work(false).map_err(|error| error.to_string());
            let kept = packed.and_then(|it| backlog.extend(&it).map_err(|error| error.to_string()));
            backlog.forget_before(due(view).unwrap_or_default() - grace);
            kept.map_err(|cause| self.warnings.add(Warning::RecordingFailed, cause)).is_ok()
        });
        if let Some((backlog, _)) = upstream {
            backlog.forget_before(backlog.newest().unwrap_or_default() - grace);
        }
        let nothing = Backlog::default();
        for (&player, spectator) in players {
            let Some(connection) = self.sessions.connection_mut(player) else { continue };
            let (backlog, due) =
                match (&*upstream, feeds.get(&spectator.view), due(&spectator.view)) {
                    (Some((backlog, _)), ..) => (backlog, backlog.newest().unwrap_or_default()),
                    (None, Some((_, backlog)), Some(due)) => (backlog, due),
                    _ => (&nothing, Tick(0)),
                };
            spectator.send((connection.id, &mut connection.link), backlog, due);
        }
    }
}
