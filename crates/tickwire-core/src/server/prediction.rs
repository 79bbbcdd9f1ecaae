//! The server's side of prediction: players' inputs, and rewind.

use std::any::type_name;
use std::time::Duration;

use super::Server;
use crate::link::Channel;
use crate::predictor::{Input, InputStats, PredictionError};
use crate::schema::{MessageId, MessageInfo, Replicate, Schema};
use crate::session::Service;
use crate::{Entity, PlayerId, Tick};

/// How many snapshots back a rewind can read.
const REWINDABLE_SNAPSHOTS: u32 = 62;

fn input_info<I: Input>(schema: &Schema) -> Result<&MessageInfo, PredictionError> {
    let id = schema.message_id::<I>().ok_or(PredictionError::InputNotInSchema(type_name::<I>()))?;
    Ok(&schema.messages()[id.index()])
}

/// # Inputs and rewind
impl Server {
    /// Chooses each player's input for this tick, and gives their type. `None` if that has been done.
    pub(crate) fn settle_inputs<I: Input>(&mut self) -> Result<Option<MessageId>, PredictionError> {
        let (tick, interval, sessions) = (self.tick(), self.tick_interval(), &self.sessions);
        if self.inputs.settled() == Some(tick) {
            return Ok(None);
        }
        let info = input_info::<I>(&self.schema)?;
        let connection = |player| Some(sessions.connection(player)?.id);
        while let Some((player, packet)) = self.services.inbox(Service::Inputs).pop() {
            self.inputs.receive::<I>(info, (player, connection(player)), packet, tick);
        }
        self.inputs.play::<I>(info, (tick, interval), |player| {
            sessions.has_seat(player).then(|| (connection(player), sessions.is_loaded(player)))
        });
        self.visited.shrink_to(64.max(2 * self.entity_count()));
        Ok(Some(info.id()))
    }

    /// Gives the next input of a player whose client sends none, such as a host who looks at the
    /// server's own world. It is played and [relayed](crate::ServerBuilder::relay_inputs) as any
    /// other. A second call before its tick replaces it, and keeps its presses.
    pub fn set_input<I: Input>(
        &mut self,
        player: PlayerId,
        input: &I,
    ) -> Result<(), PredictionError> {
        let next = self.tick() + u64::from(self.inputs.settled() == Some(self.tick()));
        let connection = self.sessions.connection(player).map(|it| it.id);
        Ok(self.inputs.put(input_info::<I>(&self.schema)?, (player, connection), input, next)?)
    }

    /// The health of a player's input buffer. `None` until they have sent an input.
    pub fn input_stats(&self, player: PlayerId) -> Option<InputStats> {
        self.inputs.stats(player)
    }

    pub(crate) fn played_input<I: Input>(&self, player: PlayerId) -> Option<I> {
        let info = input_info::<I>(&self.schema).ok()?;
        match &self.script {
            Some(script) => Some(info.read(&script.inputs.get(&player)?.1, &|_| true)),
            None => self.inputs.played(info, player),
        }
    }

    pub(crate) fn input_age_ticks(&self, player: PlayerId) -> Option<u64> {
        match &self.script {
            Some(script) => Some(script.inputs.get(&player)?.0.age_ticks),
            None => Some(self.input_stats(player)?.age_ticks),
        }
    }

    pub(crate) fn list_entities_with<T: Replicate>(&mut self) {
        let Some(component) = self.schema.component_id::<T>() else { return };
        let mut visited = std::mem::take(&mut self.visited);
        visited.extend(self.entities().filter(|&entity| self.words(entity, component).is_some()));
        self.visited = visited;
    }

    pub(crate) fn spawn_in_step(&mut self, owner: Option<PlayerId>) -> Option<Entity> {
        let scripted = self.script.as_mut().and_then(|script| script.spawns.pop_front());
        let entity = scripted.and_then(|it| self.spawn_as(it)).or_else(|| self.try_spawn().ok())?;
        self.capture_spawn(entity);
        self.set_owner(entity, owner).ok()?;
        if let Some(owner) = owner {
            self.inputs.note_spawn(owner, self.tick(), entity);
        }
        Some(entity)
    }

    /// Queues what each player is told of their inputs, to travel with this tick's snapshot.
    pub(super) fn send_input_feedback(&mut self) {
        let (tick, snapshot_ticks) = (self.tick(), self.ticks_per_snapshot().into());
        let exists = |entity| self.replication.world.contains(entity);
        self.inputs.give_feedback(tick, snapshot_ticks, exists, |player, bytes| {
            if let Some(connection) = self.sessions.connection_mut(player) {
                // To a client, feedback that could not be queued is feedback that was lost.
                Service::Inputs.send(&mut connection.link, Channel::Unreliable, bytes, None).ok();
            }
        });
    }

    /// The furthest back that [`seen_by`](Self::seen_by) goes for any player: 400 ms unless set.
    /// Zero turns rewinding off.
    pub fn set_max_rewind(&mut self, max_rewind: Duration) {
        self.inputs.max_rewind = max_rewind;
    }

    /// The fractional tick that a player was drawing when they made the input last played.
    ///
    /// It is the player's own claim, cut to what their measured link explains and to the
    /// [maximum](Self::set_max_rewind). `None` while they have no input.
    pub fn view_tick(&self, player: PlayerId) -> Option<f64> {
        Some((self.inputs.settled()?.0 as f64 - self.view_lag_ticks(player)?).max(0.0))
    }

    pub(super) fn view_lag_ticks(&self, player: PlayerId) -> Option<f64> {
        if let Some(script) = &self.script {
            return script.inputs.get(&player)?.0.lag_ticks;
        }
        let (interval, snapshot_ticks) = (self.tick_interval(), self.ticks_per_snapshot());
        let lag_ticks =
            self.inputs.lag_ticks(player, &self.link_stats(player)?, interval, snapshot_ticks)?;
        Some(lag_ticks.min(f64::from(REWINDABLE_SNAPSHOTS) * f64::from(snapshot_ticks)))
    }

    /// A component as a player saw it when they made this tick's input: at their
    /// [`view_tick`](Self::view_tick), between snapshots as they drew it.
    ///
    /// It works for components that are never sent, such as hitboxes, and for entities despawned
    /// since. What the player owns is read in the present, where they predict it. It does not ask
    /// whether the entity was [visible](Self::is_visible) to them.
    pub fn seen_by<T: Replicate>(&self, player: PlayerId, entity: Entity) -> Option<T> {
        let view = self.view_tick(player).filter(|&view| view < self.tick().0 as f64);
        let Some(view) = view.filter(|_| self.owner(entity) != Some(player)) else {
            return self.get(entity);
        };
        let component = self.schema.component_id::<T>()?;
        let snapshot_ticks = u64::from(self.ticks_per_snapshot());
        let before = Tick(view as u64 / snapshot_ticks * snapshot_ticks);
        let after = (before + snapshot_ticks).min(self.tick());
        let layout = &self.schema.components()[component.index()];
        let from = self.words_at(entity, component, before)?;
        let to = self.words_at(entity, component, after).filter(|to| !layout.jumps(from, to));
        let fraction = (view - before.0 as f64) / (after.0 - before.0) as f64;
        Some(
            layout
                .read_blended(from, to.unwrap_or(from), fraction, &|target| self.contains(target)),
        )
    }
}
