//! The server's side of prediction: the step, players' inputs, and rewind.

use std::any::type_name;
use std::time::Duration;

use super::Server;
use crate::link::Channel;
use crate::prediction::{End, Input, InputStats, PredictionError, Step};
use crate::schema::Replicate;
use crate::session::Service;
use crate::{Entity, PlayerId, Tick};

/// How many snapshots back a rewind can read.
const REWINDABLE_SNAPSHOTS: u32 = 62;

impl Server {
    /// Runs the game's step for this tick, with one input for each player.
    ///
    /// Call it between [`receive`](Self::receive) and [`send`](Self::send). Further calls in the
    /// same tick see the same inputs. See [`prediction`](crate::prediction) for an example.
    pub fn simulate<I: Input, R>(
        &mut self,
        step: impl FnOnce(&mut Step<'_, I>) -> R,
    ) -> Result<R, PredictionError> {
        if self.prediction.settled != Some(self.tick) {
            self.settle_inputs::<I>()?;
        }
        let time = (self.tick, self.tick_rate_hz());
        Step::run(End::Server(self), time, step)
    }

    fn settle_inputs<I: Input>(&mut self) -> Result<(), PredictionError> {
        let schema = self.schema.clone();
        let id = schema.message_id::<I>();
        let id = id.ok_or(PredictionError::InputNotInSchema(type_name::<I>()))?;
        let info = &schema.messages()[id.index()];
        let mut all = std::mem::take(&mut self.prediction);
        while let Some(player) = self.poll_service(Service::Inputs, &mut all.inbox) {
            let inputs = all.inputs.entry(player).or_default();
            inputs.follow(self.connection_id(player));
            inputs.receive::<I>(info, &all.inbox, self.tick);
        }
        let max_age_ticks = self.config.input_timeout.div_duration_f64(self.tick_interval());
        all.inputs.retain(|&player, inputs| {
            inputs.follow(self.connection_id(player));
            match self.is_loaded(player) {
                true => inputs.buffer.play::<I>(info, self.tick, max_age_ticks.round() as u64),
                false => inputs.buffer.clear(),
            }
            self.players.contains_key(&player)
        });
        all.settled = Some(self.tick);
        all.listed.shrink_to(64.max(2 * self.entity_count()));
        self.prediction = all;
        Ok(())
    }

    /// The health of a player's input buffer. `None` until they have sent an input.
    pub fn input_stats(&self, player: PlayerId) -> Option<InputStats> {
        self.prediction.stats(player)
    }

    pub(crate) fn played_input<I: Input>(&self, player: PlayerId) -> Option<I> {
        let info = &self.schema.messages()[self.schema.message_id::<I>()?.index()];
        self.prediction.inputs.get(&player)?.buffer.played(info)
    }

    pub(crate) fn list_entities_with<T: Replicate>(&mut self) {
        let Some(component) = self.schema.component_id::<T>() else { return };
        let mut listed = std::mem::take(&mut self.prediction.listed);
        listed.extend(self.entities().filter(|&entity| self.words(entity, component).is_some()));
        self.prediction.listed = listed;
    }

    pub(crate) fn spawn_in_step(&mut self, owner: Option<PlayerId>) -> Option<Entity> {
        let entity = self.try_spawn().ok()?;
        self.set_owner(entity, owner).ok()?;
        if let Some(inputs) = owner.and_then(|owner| self.prediction.inputs.get_mut(&owner)) {
            inputs.note_spawn(self.tick, entity);
        }
        Some(entity)
    }

    /// Queues what each player is told of their inputs, to travel with this tick's snapshot.
    pub(super) fn send_input_feedback(&mut self) {
        let (mut all, snapshot_ticks) =
            (std::mem::take(&mut self.prediction), self.ticks_per_snapshot());
        for (&player, inputs) in &mut all.inputs {
            let exists = |entity| self.contains(entity);
            if inputs.write_feedback(self.tick, snapshot_ticks.into(), exists, &mut all.packet) {
                let bytes = all.packet.as_bytes();
                // To a client, feedback that could not be queued is feedback that was lost.
                self.send_service(player, Service::Inputs, Channel::Unreliable, bytes, None).ok();
            }
        }
        self.prediction = all;
    }

    /// The furthest back that [`seen_by`](Self::seen_by) goes for any player: 400 ms unless set.
    /// Zero turns rewinding off.
    pub fn set_max_rewind(&mut self, max_rewind: Duration) {
        self.prediction.max_rewind = max_rewind;
    }

    /// The fractional tick that a player was drawing when they made the input last played.
    ///
    /// It is the player's own claim, cut to what their measured link explains and to the
    /// [maximum](Self::set_max_rewind). `None` while they have no input.
    pub fn view_tick(&self, player: PlayerId) -> Option<f64> {
        let (interval, snapshot_ticks) = (self.tick_interval(), self.ticks_per_snapshot());
        let inputs = self.prediction.inputs.get(&player)?;
        let lag_ticks = (inputs.lag_ticks(&self.link_stats(player)?, interval, snapshot_ticks)?)
            .min(self.prediction.max_rewind.div_duration_f64(interval))
            .min(f64::from(REWINDABLE_SNAPSHOTS) * f64::from(snapshot_ticks));
        Some((self.prediction.settled?.0 as f64 - lag_ticks).max(0.0))
    }

    /// A component as a player saw it when they made this tick's input: at their
    /// [`view_tick`](Self::view_tick), between snapshots as they drew it.
    ///
    /// It works for components that are never sent, such as hitboxes, and for entities despawned
    /// since. What the player owns is read in the present, where they predict it. It does not ask
    /// whether the entity was [visible](Self::is_visible) to them.
    pub fn seen_by<T: Replicate>(&self, player: PlayerId, entity: Entity) -> Option<T> {
        let view = self.view_tick(player).filter(|&view| view < self.tick.0 as f64);
        let Some(view) = view.filter(|_| self.owner(entity) != Some(player)) else {
            return self.get(entity);
        };
        let component = self.schema.component_id::<T>()?;
        let snapshot_ticks = u64::from(self.ticks_per_snapshot());
        let before = Tick(view as u64 / snapshot_ticks * snapshot_ticks);
        let after = (before + snapshot_ticks).min(self.tick);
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
