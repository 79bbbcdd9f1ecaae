//! Narrows moments to what one viewer may have.

use std::fmt;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::moment::{Addressees, Fate, Identity, Moment, Posting, Right};
use super::{Body, State};
use crate::replication::indexes::Index;
use crate::schema::{Audience, Schema};
use crate::{Entity, PlayerId};

#[derive(crate::Replicate, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Place {
    Public,
    Everywhere,
    Of(PlayerId),
}

/// What a spectator is shown, and how late.
///
/// ```
/// # use std::time::Duration;
/// # use tickwire_core::{PlayerId, replay::Spectating};
/// let tournament = Spectating::everything().delay(Duration::from_secs(90));
/// let teammate = Spectating::player(PlayerId(3)).private_components(true);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[must_use]
pub struct Spectating {
    pub(crate) place: Place,
    pub(crate) is_private: bool,
    pub(crate) delay: Duration,
}

impl Spectating {
    /// The entities that every player sees.
    pub fn public() -> Self {
        Self { place: Place::Public, is_private: false, delay: Duration::ZERO }
    }

    /// Every entity, whatever its visibility.
    pub fn everything() -> Self {
        Self { place: Place::Everywhere, ..Self::public() }
    }

    /// The entities that this player sees.
    pub fn player(player: PlayerId) -> Self {
        Self { place: Place::Of(player), ..Self::public() }
    }

    /// Also shows private components: those that the player is sent, with the messages to them, or
    /// for any other spectator all there are. The default is not to.
    pub fn private_components(self, is_private: bool) -> Self {
        Self { is_private, ..self }
    }

    /// Holds each tick back for this long, so that a spectator has nothing to tell a player.
    pub fn delay(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }
}

/// Keeps from a kill-cam what its viewer did not see at the time, unless the game reveals it.
pub(crate) struct Veil {
    pub(crate) viewer: PlayerId,
    pub(crate) reveals: Box<dyn Fn(Entity, Option<PlayerId>) -> bool + Send + Sync>,
}

impl fmt::Debug for Veil {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Veil").field("viewer", &self.viewer).finish_non_exhaustive()
    }
}

#[derive(Debug)]
pub(crate) struct Lens {
    view: Spectating,
    veil: Option<Veil>,
    shows_server_only: bool,
    /// The generation at each index that the viewer has. `None` before the first moment.
    shown: Option<FxHashMap<Index, u32>>,
    /// The indexes to look at again, each with whether a record said that it is hidden.
    changed: Vec<(Index, bool)>,
}

impl Lens {
    pub(crate) fn new(view: Spectating, veil: Option<Veil>) -> Self {
        Self { view, veil, shows_server_only: false, shown: None, changed: Vec::new() }
    }

    /// All that a player was sent, or with `None` all there is.
    pub(crate) fn for_playback(player: Option<PlayerId>) -> Self {
        let view =
            player.map_or(Spectating::everything(), Spectating::player).private_components(true);
        Self { shows_server_only: player.is_none(), ..Self::new(view, None) }
    }

    fn followed(&self) -> Option<PlayerId> {
        if let Place::Of(player) = self.view.place { Some(player) } else { None }
    }

    /// Makes `out` of a moment that `state` has been brought up to. Its records are all whole, and
    /// some may change nothing.
    pub(crate) fn show(
        &mut self,
        (schema, state): (&Schema, &State),
        moment: &Moment,
        out: &mut Moment,
    ) {
        out.clear();
        (out.tick, out.is_whole) = (moment.tick, self.shown.is_none());
        (out.viewer, out.level) = (self.followed().or(state.viewer), moment.level.clone());
        if out.is_whole {
            out.level = Some(state.level.clone());
        }
        if self.veil.is_none() {
            out.mirror.clone_from(if out.is_whole { &state.mirror } else { &moment.mirror });
            out.mirror_tick = if out.is_whole { state.mirror_tick } else { moment.mirror_tick };
        }
        let mut shown = self.shown.take().unwrap_or_default();
        self.list_changed(state, moment, (out.is_whole || moment.is_whole).then_some(&shown));
        // A message may be about an entity that has just gone.
        for (posting, players, words) in moment.messages() {
            let is_seen = |entity: Entity| match state.bodies.get(&Index::of(entity)) {
                Some(body) if body.identity.generation == entity.generation() => {
                    self.sees(state, Index::of(entity), body)
                }
                _ => shown.get(&Index::of(entity)) == Some(&entity.generation()),
            };
            if self.hears(posting, players, is_seen) {
                out.push_message(Posting { to: Addressees::All, ..posting }, None, words);
            }
        }
        for &(index, was_hidden) in &self.changed {
            let body = state.bodies.get(&index);
            if let Some(body) = body.filter(|body| self.sees(state, index, body)) {
                for (component, words) in &body.values {
                    if self.opens((schema, state), (index, body), *component) {
                        out.push_value(*component, words);
                    }
                }
                out.end_record(
                    index,
                    Fate::Whole(Identity { is_restricted: false, ..body.identity }),
                );
                shown.insert(index, body.identity.generation);
            } else if let Some(generation) = shown.remove(&index) {
                let lives = body.is_some_and(|body| body.identity.generation == generation);
                out.end_record(index, Fate::Gone { is_hidden: was_hidden || lives });
            }
        }
        out.end_pass(None);
        out.held.extend(moment.held.iter().filter(|index| shown.contains_key(index)));
        self.shown = Some(shown);
    }

    /// With `afresh`, the indexes that the viewer has, anything may have changed.
    fn list_changed(
        &mut self,
        state: &State,
        moment: &Moment,
        afresh: Option<&FxHashMap<Index, u32>>,
    ) {
        let players = [self.followed(), self.veil.as_ref().map(|veil| veil.viewer)];
        let granted = moment.grants().filter(|((player, _), _)| players.contains(&Some(*player)));
        let all = afresh.into_iter().flat_map(|shown| shown.keys().chain(state.bodies.keys()));
        let hidden = Fate::Gone { is_hidden: true };
        self.changed.clear();
        self.changed.extend(moment.all_records().map(|it| (it.index, it.fate == hidden)));
        self.changed.extend(granted.flat_map(|it| it.1).chain(all).map(|&index| (index, false)));
        self.changed.sort_unstable_by_key(|&(index, is_hidden)| (index, !is_hidden));
        self.changed.dedup_by_key(|it| it.0);
    }

    fn sees(&self, state: &State, index: Index, body: &Body) -> bool {
        let Identity { generation, owner, is_restricted, .. } = body.identity;
        let is_in_view = match self.view.place {
            Place::Public => !is_restricted,
            Place::Everywhere => true,
            Place::Of(player) => state.is_seen_by(player, index, body),
        };
        is_in_view
            && self.veil.as_ref().is_none_or(|veil| {
                state.is_seen_by(veil.viewer, index, body)
                    || (veil.reveals)(index.entity(generation), owner)
            })
    }

    fn opens(
        &self,
        (schema, state): (&Schema, &State),
        (index, body): (Index, &Body),
        component: u16,
    ) -> bool {
        match schema.components()[usize::from(component)].access().audience() {
            Audience::Everyone => true,
            Audience::Nobody => self.shows_server_only,
            audience => {
                self.view.is_private
                    && self.followed().is_none_or(|player| {
                        body.identity.owner == Some(player)
                            || audience == Audience::Team && state.has(player, Right::Allied, index)
                            || state.has(player, Right::Revealed(component), index)
                    })
            }
        }
    }

    fn hears(
        &self,
        posting: Posting,
        listed: &[PlayerId],
        is_seen: impl Fn(Entity) -> bool,
    ) -> bool {
        let veiled = self.veil.as_ref().map(|veil| veil.viewer);
        let is_addressed = match posting.to {
            Addressees::All => true,
            Addressees::AllExcept(player) => ![self.followed(), veiled].contains(&Some(player)),
            Addressees::Observers(entity) => is_seen(entity),
            Addressees::Players => {
                self.view.is_private && self.followed().is_some_and(|it| listed.contains(&it))
            }
            Addressees::Server(_) => false,
        };
        is_addressed && posting.entity.is_none_or(is_seen)
    }
}
