//! The world as one tick of the game's step sees it, on either end.

use std::any::type_name;
use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::marker::PhantomData;
use std::sync::OnceLock;

use crate::predictor::{Input, Overlay, PredictionError};
use crate::replication::{Point, Visibility, WorldError};
use crate::schema::Replicate;
use crate::session::Warning;
use crate::{Client, Entity, PlayerId, Server, Tick};

/// What `spawn` gives when it makes nothing. No world contains it.
const NOTHING: Entity = Entity::new(u32::MAX - 1, u32::MAX);

pub(super) enum End<'a> {
    Server(&'a mut Server),
    Client(&'a mut Client),
}

/// One tick of the world, for the one function that both the server and its clients run.
///
/// On the server it is the whole world. A client can write only the entities that it predicts, and
/// reads all else as the server last sent it. A write to any other does nothing there, and is
/// counted as a [`Warning`]. Values read back quantized on both ends.
///
/// See the [module](super) for an example.
pub struct Step<'a, I> {
    end: End<'a>,
    tick: Tick,
    delta_seconds: f32,
    error: Option<PredictionError>,
    /// The first type that was asked for and is not in the schema.
    unknown_type: OnceLock<&'static str>,
    input: PhantomData<fn() -> I>,
}

impl<'a, I: Input> Step<'a, I> {
    /// Runs `step`, and gives the first mistake that it made.
    pub(super) fn run<R>(
        end: End<'a>,
        (tick, tick_rate_hz): (Tick, f64),
        step: impl FnOnce(&mut Self) -> R,
    ) -> Result<R, PredictionError> {
        let delta_seconds = tick_rate_hz.recip() as f32;
        let (error, unknown_type) = Default::default();
        let mut this = Self { end, tick, delta_seconds, error, unknown_type, input: PhantomData };
        let output = step(&mut this);
        if let Some(name) = this.unknown_type.take() {
            this.warn(Warning::ComponentNotInSchema, format_args!("`{name}`"));
        }
        this.error.map_or(Ok(output), Err)
    }

    fn read<R>(
        &self,
        on_server: impl FnOnce(&Server) -> Option<R>,
        on_client: impl FnOnce(Overlay<'_>) -> Option<R>,
    ) -> Option<R> {
        match &self.end {
            End::Server(server) => on_server(server),
            End::Client(client) => on_client(client.overlay()?),
        }
    }

    fn fail(&mut self, error: PredictionError) {
        self.error.get_or_insert(error);
    }

    fn warn(&mut self, warning: Warning, case: fmt::Arguments<'_>) {
        match &mut self.end {
            End::Server(server) => server.warnings.add(warning, case),
            End::Client(client) => client.warnings.add(warning, case),
        }
    }

    fn check_in_schema<T: Replicate>(&self) {
        let is_known = match &self.end {
            End::Server(server) => server.schema().component_id::<T>().is_some(),
            End::Client(client) => client.has_component_type::<T>(),
        };
        if !is_known {
            self.unknown_type.get_or_init(type_name::<T>);
        }
    }

    /// Only a read that finds nothing can have been for a type outside the schema.
    fn found<T: Replicate>(&self, value: Option<T>) -> Option<T> {
        if value.is_none() {
            self.check_in_schema::<T>();
        }
        value
    }

    fn check_predicted(&mut self, entity: Entity) {
        if self.read(|_| None, |overlay| Some(overlay.is_unpredicted(entity))) == Some(true) {
            self.warn(Warning::UnpredictedWrite, format_args!("entity {entity}"));
        }
    }

    /// The tick being simulated.
    pub fn tick(&self) -> Tick {
        self.tick
    }

    /// The game time that a tick covers. It stays the same when overload slows the ticks.
    pub fn delta_seconds(&self) -> f32 {
        self.delta_seconds
    }

    /// Whether this is the server, for what a client should not guess at.
    pub fn is_server(&self) -> bool {
        matches!(self.end, End::Server(_))
    }

    /// Whether a client is simulating this tick again, after a rollback.
    pub fn is_replay(&self) -> bool {
        self.read(|_| None, |overlay| Some(overlay.predictor.is_replaying())).unwrap_or(false)
    }

    /// Whether a one-off effect, such as a sound, should happen: `false` when a replay meets it
    /// again, even some ticks earlier or later, and `true` when it is new. On the server it is
    /// always new.
    ///
    /// `key` tells effects apart, as in `("shot", entity)`.
    pub fn once(&mut self, key: impl Hash) -> bool {
        let End::Client(client) = &mut self.end else { return true };
        let mut hasher = DefaultHasher::new();
        key.hash(&mut hasher);
        client.predictor.fire(hasher.finish())
    }

    /// This tick's input from the player who owns `entity`. An input names no entity, so a player
    /// can drive nothing else.
    pub fn input(&self, entity: Entity) -> Option<I> {
        self.input_of(self.owner(entity)?)
    }

    /// This tick's input from a player. `None` before their first, while they are reconnecting,
    /// and on another player's client unless the server
    /// [relays](crate::ServerBuilder::relay_inputs) it.
    ///
    /// When it has not come, the server [repeats](Input::repeat) the last one, and after the
    /// [time-out](crate::ServerBuilder::input_timeout) gives the default.
    pub fn input_of(&self, player: PlayerId) -> Option<I> {
        self.read(|server| server.played_input(player), |overlay| overlay.input(player))
    }

    /// How many ticks old the [`input`](Self::input) for `entity` is: zero if it was made for this
    /// tick, as a client takes it to be.
    pub fn input_age(&self, entity: Entity) -> Option<u64> {
        self.input_age_of(self.owner(entity)?)
    }

    /// The same for a player's [input](Self::input_of).
    pub fn input_age_of(&self, player: PlayerId) -> Option<u64> {
        self.input_of(player)?;
        self.read(|server| server.input_age_ticks(player), |_| Some(0))
    }

    /// The player who owns an entity.
    pub fn owner(&self, entity: Entity) -> Option<PlayerId> {
        self.read(|server| server.owner(entity), |overlay| overlay.owner(entity))
    }

    /// Whether an entity exists.
    pub fn contains(&self, entity: Entity) -> bool {
        self.read(|server| Some(server.contains(entity)), |overlay| Some(overlay.contains(entity)))
            == Some(true)
    }

    /// An entity's component.
    pub fn get<T: Replicate>(&self, entity: Entity) -> Option<T> {
        self.found(self.read(|server| server.get(entity), |overlay| overlay.get(entity)))
    }

    /// A match-wide value, as the server last set it.
    pub fn singleton<T: Replicate>(&self) -> Option<T> {
        self.found(match &self.end {
            End::Server(server) => server.singleton(),
            End::Client(client) => client.singleton(),
        })
    }

    /// A component as a player saw it when they made this tick's input. See [`Server::seen_by`].
    ///
    /// A client gives what it was drawing then, so both ends judge a shot alike.
    pub fn seen_by<T: Replicate>(&self, player: PlayerId, entity: Entity) -> Option<T> {
        self.found(
            self.read(
                |server| server.seen_by(player, entity),
                |overlay| overlay.seen(player, entity),
            ),
        )
    }

    /// Every entity that has a `T`, predicted or not.
    pub fn iter<T: Replicate>(&self) -> impl Iterator<Item = (Entity, T)> {
        self.check_in_schema::<T>();
        let (server, overlay) = match &self.end {
            End::Server(server) => (Some(server.entities()), None),
            End::Client(client) => (None, client.overlay()),
        };
        let entities = server.into_iter().flatten();
        let entities = entities.chain(overlay.into_iter().flat_map(Overlay::entities));
        entities.filter_map(|entity| Some((entity, self.get(entity)?)))
    }

    /// Calls `visit` for each entity with a `T` that this end simulates: all of them on the server,
    /// and the predicted ones on a client. Those that `visit` spawns are left out.
    pub fn each<T: Replicate>(&mut self, mut visit: impl FnMut(&mut Self, Entity, T)) {
        self.check_in_schema::<T>();
        // The list is a stack, so that a nested call needs no list of its own.
        let start = self.visited().len();
        match &mut self.end {
            End::Server(server) => server.list_entities_with::<T>(),
            End::Client(client) => client.predictor.list_entities(),
        }
        for at in start..self.visited().len() {
            let entity = self.visited()[at];
            if let Some(value) = self.get(entity) {
                visit(self, entity, value);
            }
        }
        self.visited().truncate(start);
    }

    fn visited(&mut self) -> &mut Vec<Entity> {
        match &mut self.end {
            End::Server(server) => &mut server.visited,
            End::Client(client) => &mut client.predictor.visited,
        }
    }

    /// Inserts or changes a component. It does nothing to an entity that does not exist.
    ///
    /// A type that is not in the schema, or a value past its length limit, is reported by the call
    /// that runs the step.
    pub fn set<T: Replicate>(&mut self, entity: Entity, value: &T) {
        self.check_predicted(entity);
        let result = match &mut self.end {
            End::Client(client) => client.set_predicted_component(entity, Some(value)),
            End::Server(server) => mistake_in::<T>(server.set(entity, value)),
        };
        result.unwrap_or_else(|error| self.fail(error));
    }

    /// Takes a component away.
    pub fn remove<T: Replicate>(&mut self, entity: Entity) {
        self.check_in_schema::<T>();
        self.check_predicted(entity);
        match &mut self.end {
            End::Server(server) => drop(server.remove::<T>(entity)),
            End::Client(client) => {
                let result = client.set_predicted_component::<T>(entity, None);
                result.unwrap_or_else(|error| self.fail(error));
            }
        }
    }

    /// Spawns an entity for a player, or with `None` for nobody. Everyone sees it, unlike one from
    /// [`spawn_from`](Self::spawn_from).
    ///
    /// On that player's client it shows at once, under a provisional id, and is later
    /// [matched or withdrawn](super::SpawnOutcome). Spawns are matched by their tick and their order
    /// within it. On other clients the id names nothing.
    pub fn spawn(&mut self, owner: impl Into<Option<PlayerId>>) -> Entity {
        let owner = owner.into();
        let entity = match &mut self.end {
            End::Server(server) => server.spawn_in_step(owner),
            End::Client(client) if client.player() == owner => client.predictor.spawn(),
            End::Client(_) => return NOTHING,
        };
        entity.unwrap_or_else(|| {
            self.fail(PredictionError::TooManyEntities);
            NOTHING
        })
    }

    /// As [`spawn`](Self::spawn), for an entity that is seen by whoever sees `source`, and so does
    /// not give a hidden player away. See [`Server::spawn_from`].
    ///
    /// Nothing is spawned if the source does not exist, so do this before despawning it.
    pub fn spawn_from(&mut self, source: Entity, owner: impl Into<Option<PlayerId>>) -> Entity {
        let entity = if self.contains(source) { self.spawn(owner) } else { NOTHING };
        if let Some(server) = self.server().filter(|server| server.contains(entity)) {
            server.set_source(entity, source);
        }
        entity
    }

    /// Despawns an entity with its descendants.
    pub fn despawn(&mut self, entity: Entity) {
        self.check_predicted(entity);
        match &mut self.end {
            End::Server(server) => drop(server.despawn(entity)),
            End::Client(client) => despawn_family(client, entity),
        }
    }

    /// Makes an entity the child of another, or of none. See [`Server::set_parent`].
    ///
    /// It does nothing if either does not exist. On the server, a cycle or too deep a hierarchy is
    /// refused, and reported by the call that runs the step.
    pub fn set_parent(&mut self, child: Entity, parent: Option<Entity>) {
        if self.parent(child) == parent {
            return;
        }
        self.check_predicted(child);
        match &mut self.end {
            End::Server(server) => match server.set_parent(child, parent) {
                Ok(()) | Err(WorldError::NoSuchEntity(_)) => {}
                Err(error) => self.fail(PredictionError::Hierarchy(error)),
            },
            End::Client(client) => {
                if parent.zip(client.overlay()).is_none_or(|(it, world)| world.may_adopt(it, child))
                {
                    client.predictor.set_parent(child, parent);
                }
            }
        }
    }

    /// The entity that this one is a child of.
    pub fn parent(&self, entity: Entity) -> Option<Entity> {
        self.read(|server| server.parent(entity), |overlay| overlay.parent(entity))
    }

    /// An entity's children. The two ends may give them in different orders.
    pub fn children(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        let (server, overlay) = match &self.end {
            End::Server(server) => (Some(server.children(entity)), None),
            End::Client(client) => (None, client.overlay().map(|it| it.children(entity))),
        };
        server.into_iter().flatten().chain(overlay.into_iter().flatten())
    }
}

/// What only the server decides. On a client these do nothing and warn of nothing, and nor do they
/// for an entity that does not exist.
impl<I: Input> Step<'_, I> {
    #[doc(hidden)]
    pub fn server(&mut self) -> Option<&mut Server> {
        match &mut self.end {
            End::Server(server) => Some(server),
            End::Client(_) => None,
        }
    }

    #[doc(hidden)]
    pub fn client(&mut self) -> Option<&mut Client> {
        if let End::Client(client) = &mut self.end { Some(client) } else { None }
    }

    /// Says who is sent an entity. See [`Server::set_visibility`].
    pub fn set_visibility(&mut self, entity: Entity, visibility: Visibility) {
        self.server().map(|server| server.set_visibility(entity, visibility));
    }

    /// Says where an entity is, for interest. See [`Server::set_position`].
    pub fn set_position(&mut self, entity: Entity, position: impl Into<Point>) {
        self.server().map(|server| server.set_position(entity, position));
    }

    /// Gives an entity to a player, or to nobody. See [`Server::set_owner`].
    pub fn set_owner(&mut self, entity: Entity, owner: Option<PlayerId>) {
        self.server().map(|server| server.set_owner(entity, owner));
    }

    /// Says which team is sent an entity's team components. See [`Server::set_entity_team`].
    pub fn set_entity_team(&mut self, entity: Entity, team: Option<u32>) {
        self.server().map(|server| server.set_entity_team(entity, team));
    }

    /// Says whether the next change of level despawns an entity. See [`Server::set_level_scoped`].
    pub fn set_level_scoped(&mut self, entity: Entity, is_scoped: bool) {
        self.server().map(|server| server.set_level_scoped(entity, is_scoped));
    }

    /// Sets a match-wide value. A mistake is reported as for [`set`](Self::set).
    pub fn set_singleton<T: Replicate>(&mut self, value: &T) {
        let result = self.server().map_or(Ok(()), |server| server.set_singleton(value));
        mistake_in::<T>(result).unwrap_or_else(|error| self.fail(error));
    }
}

/// A write of a `T` to an entity that has gone is no mistake.
fn mistake_in<T>(write: Result<(), WorldError>) -> Result<(), PredictionError> {
    match write {
        Err(WorldError::Value(error)) => Err(error.into()),
        Err(WorldError::UnknownComponent(_)) => {
            Err(PredictionError::ComponentNotInSchema(type_name::<T>()))
        }
        _ => Ok(()),
    }
}

/// Despawns what a client predicts of an entity and its descendants.
fn despawn_family(client: &mut Client, entity: Entity) {
    let mut family = std::mem::take(&mut client.predictor.visited);
    let start = family.len();
    family.push(entity);
    while family.len() > start
        && let Some(entity) = family.pop()
    {
        let Some(overlay) = client.overlay().filter(|it| !it.is_unpredicted(entity)) else {
            continue;
        };
        family.extend(overlay.children(entity));
        client.predictor.despawn(entity);
    }
    client.predictor.visited = family;
}

impl<I> fmt::Debug for Step<'_, I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Step").field("tick", &self.tick).finish_non_exhaustive()
    }
}
