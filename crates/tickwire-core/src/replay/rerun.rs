//! Plays a replay into a live server.

use std::collections::BTreeMap;

use super::puppet::Puppet;
use crate::footage::{Addressees, Cursor, Replay, ReplayError, Right};
use crate::replication::indexes::Index;
use crate::schema::{Access, Schema};
use crate::session::Recipients;
use crate::{PlayerId, Server, Tick};

/// Keeps the recorded players whom nobody plays apart from the server's own.
const UNCAST: u64 = 1 << 20;

/// Plays a replay into a [`Server`] as the game did, so that clients can join it. That finds what a
/// real match would cost with another precision, snapshot rate or link.
///
/// The server's world must be empty, and only this may spawn in it. Types are matched by name.
#[derive(Debug)]
pub struct Rerun {
    replay: Replay,
    cursor: Cursor,
    puppet: Puppet,
    /// The recorded tick that is played next.
    next: Tick,
    /// Who plays each recorded player, and whether they have yet to be given what that one has.
    cast: BTreeMap<PlayerId, (PlayerId, bool)>,
}

impl Rerun {
    /// `schema` is that of the server which it will play into.
    pub fn new(mut replay: Replay, schema: &Schema) -> Result<Self, ReplayError> {
        replay.rewind(Tick(0))?;
        let (puppet, next) = (Puppet::new(replay.schema(), schema)?, *replay.ticks().start());
        Ok(Self { replay, cursor: Cursor::default(), puppet, next, cast: BTreeMap::new() })
    }

    /// Has one of the server's players own, see and be sent what a recorded one was. Any other
    /// sees only what everyone did.
    pub fn cast(&mut self, recorded: PlayerId, player: PlayerId) {
        self.cast.insert(recorded, (player, true));
    }

    /// Writes one tick's world and sends its messages, and gives its number in the replay. `None`
    /// after the last. Call it between the server's `receive` and `send`.
    pub fn play_tick(&mut self, server: &mut Server) -> Result<Option<Tick>, ReplayError> {
        let Some(upcoming) = self.cursor.peek(&mut self.replay)? else { return Ok(None) };
        // A gap takes no longer than the time between two snapshots.
        let tick = self.next.max(upcoming - u64::from(self.replay.ticks_per_snapshot() - 1));
        self.next = tick + 1;
        if upcoming <= tick {
            self.cursor.take();
            self.play_world(server)?;
            self.play_messages(server)?;
        }
        Ok(Some(tick))
    }

    fn play_world(&mut self, server: &mut Server) -> Result<(), ReplayError> {
        let Cursor { state, moment, .. } = &mut self.cursor;
        let is_afresh = moment.is_whole || self.cast.values().any(|it| it.1);
        let mut indexes: Vec<_> = moment.all_records().map(|record| record.index).collect();
        indexes.extend(
            moment.grants().filter(|it| self.cast.contains_key(&it.0.0)).flat_map(|it| it.1),
        );
        indexes.extend(state.bodies.keys().filter(|_| is_afresh));
        state.apply(moment);
        indexes.sort_unstable();
        indexes.dedup();
        let cast = |it: PlayerId| {
            self.cast.get(&it).map_or(PlayerId(it.0.wrapping_add(UNCAST)), |it| it.0)
        };
        self.puppet.pose(server, (state, &indexes), cast)?;
        self.cast.values_mut().for_each(|it| it.1 = false);
        indexes.into_iter().try_for_each(|index| self.grant(server, index))
    }

    fn grant(&self, server: &mut Server, index: Index) -> Result<(), ReplayError> {
        let state = &self.cursor.state;
        let Some(entity) = server.entity_at(index).filter(|&it| server.contains(it)) else {
            return Ok(());
        };
        for (&recorded, &(player, _)) in &self.cast {
            match state.has(recorded, Right::Sees, index) {
                true => server.reveal(player, entity),
                false => server.unreveal(player, entity),
            }
            for (component, it) in (0..).zip(&self.puppet.components) {
                let info = it.as_ref().map(|it| &server.schema().components()[it.id.index()]);
                let Some((id, access)) =
                    info.filter(|it| it.is_private()).map(|it| (it.id(), it.access()))
                else {
                    continue;
                };
                let is_allied = access == Access::Team && state.has(recorded, Right::Allied, index);
                match is_allied || state.has(recorded, Right::Revealed(component), index) {
                    true => server
                        .reveal_component_by_id(player, entity, id)
                        .map_err(ReplayError::World)?,
                    false => server.unreveal_component_by_id(player, entity, id),
                }
            }
        }
        Ok(())
    }

    fn play_messages(&self, server: &mut Server) -> Result<(), ReplayError> {
        let player = |recorded: &PlayerId| self.cast.get(recorded).map(|it| it.0);
        for (posting, listed, words) in self.cursor.moment.messages() {
            let Some(it) = &self.puppet.messages[usize::from(posting.message)] else { continue };
            let (words, about) = (it.words(words)?, (it.id, posting.entity));
            let recipients = match posting.to {
                Addressees::All => vec![Recipients::All],
                Addressees::AllExcept(other) => {
                    vec![player(&other).map_or(Recipients::All, Recipients::AllExcept)]
                }
                Addressees::Observers(entity) => vec![Recipients::Observers(entity)],
                Addressees::Players => {
                    listed.iter().filter_map(player).map(Recipients::One).collect()
                }
                Addressees::Server(sender) => {
                    server.take_recorded_message(player(&sender).unwrap_or(sender), about, &words);
                    continue;
                }
            };
            // A player who is away or behind misses it, as in a match.
            recipients
                .into_iter()
                .for_each(|to| _ = server.send_words(about, &words, to, posting.channel));
        }
        Ok(())
    }
}
