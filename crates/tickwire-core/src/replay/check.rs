//! Runs a game's step over a replay, and finds where it does something else.

use std::any::type_name;
use std::fmt;

use super::puppet::Puppet;
use crate::footage::{Cursor, Moment, Pass, Replay, ReplayError, State};
use crate::prediction::{Input, PredictionError, Step};
use crate::predictor::readable;
use crate::replication::indexes::Index;
use crate::schema::{Schema, Value};
use crate::server::Script;
use crate::{Entity, Server, Tick, Time};

/// The first thing in which a step differs from the one that was recorded. It displays as a sentence.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Divergence {
    /// The tick of the step.
    pub tick: Tick,
    /// The entity. Singletons are on the one with index 0.
    pub entity: Entity,
    /// `Component.field`; `Component` when only one side has it; or `exists`, `owner` or `parent`.
    pub field: String,
    /// What the match had after the step. For a whole component, whether it was there.
    pub recorded: Value,
    /// What the step gives now.
    pub stepped: Value,
}

impl fmt::Display for Divergence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { tick, entity, field, recorded, stepped } = self;
        write!(
            f,
            "tick {tick}: entity {entity} had {field} = {recorded} in the match, and the step gives {stepped}"
        )
    }
}

impl Replay {
    /// Runs `step` on each tick of a server's replay, with the world and the inputs that the match
    /// had, and gives the first difference in what it writes. `None` if there is none.
    ///
    /// It stands for the first [`simulate`](Server::simulate) of each tick. All else that the game
    /// wrote is taken from the replay. `schema` is the game's, and types are matched by name.
    pub fn check_step<I: Input>(
        &mut self,
        schema: &Schema,
        mut step: impl FnMut(&mut Step<'_, I>),
    ) -> Result<Option<Divergence>, ReplayError> {
        let unknown = ReplayError::Step(PredictionError::InputNotInSchema(type_name::<I>()));
        let (input, puppet) =
            (schema.message_id::<I>().ok_or(unknown)?, Puppet::new(self.schema(), schema)?);
        let (mut cursor, mut run, mut has_stepped) = (Cursor::default(), None, false);
        self.rewind(Tick(0))?;
        while cursor.peek(self)?.is_some() {
            cursor.take();
            let Cursor { state, moment, .. } = &mut cursor;
            let is_next = state.tick == Some(moment.tick - self.ticks_per_snapshot().into());
            state.begin(moment);
            let run = match &mut run {
                Some(run) if is_next && !moment.is_whole => run,
                _ => run.insert(Run::new((self, schema, &puppet), state, moment.tick)?),
            };
            for pass in &moment.passes {
                state.apply_pass(moment, pass);
                let counterpart =
                    pass.step.and_then(|it| puppet.messages[usize::from(it.input)].as_ref());
                let has_input = counterpart.is_some_and(|it| it.id == input);
                has_stepped |= has_input;
                if let Some(found) =
                    run.take_pass((moment, pass, state), has_input.then_some(&mut step))?
                {
                    return Ok(Some(found));
                }
            }
            run.reach(moment.tick + 1);
        }
        if has_stepped { Ok(None) } else { Err(ReplayError::NoSteps(type_name::<I>())) }
    }
}

/// A stretch of the replay that has no gap.
struct Run<'a> {
    server: Server,
    puppet: &'a Puppet,
    recorded: Schema,
    /// The server has no past from before this. `None` if the match had none either.
    first: Option<Tick>,
}

impl<'a> Run<'a> {
    fn new(
        (replay, schema, puppet): (&Replay, &Schema, &'a Puppet),
        state: &State,
        tick: Tick,
    ) -> Result<Self, ReplayError> {
        let interval = replay.ticks_per_snapshot();
        let server = Server::builder(schema.clone())
            .tick_rate(replay.tick_rate_hz())
            .ticks_per_snapshot(interval);
        let server = server.first_tick(tick - u64::from(interval - 1)).build();
        let mut server = server.map_err(|_| ReplayError::Impossible("tick".into()))?;
        let indexes: Vec<_> = state.bodies.keys().copied().collect();
        puppet.pose(&mut server, (state, &indexes), |player| player)?;
        Ok(Self {
            server,
            puppet,
            recorded: replay.schema().clone(),
            first: Some(tick).filter(|it| it.0 > 0),
        })
    }

    fn reach(&mut self, tick: Tick) {
        while self.server.tick() < tick {
            self.server.send(Time::ZERO);
        }
    }

    /// `state` has the pass already.
    fn take_pass<I: Input>(
        &mut self,
        (moment, pass, state): (&Moment, &Pass, &State),
        step: Option<&mut impl FnMut(&mut Step<'_, I>)>,
    ) -> Result<Option<Divergence>, ReplayError> {
        let mut indexes: Vec<_> = moment.records(pass).map(|record| record.index).collect();
        if let (Some(taken), Some(step)) = (pass.step, step) {
            self.reach(taken.tick);
            let mut script =
                Script { spawns: moment.spawns(pass).to_vec().into(), ..Script::default() };
            let mut has_its_past = true;
            for (player, timing, words) in moment.inputs(pass) {
                let Some(input) = &self.puppet.messages[usize::from(taken.input)] else { continue };
                let seen = Tick((taken.tick.0 as f64 - timing.lag_ticks.unwrap_or(0.0)) as u64);
                has_its_past &= seen == taken.tick || Some(seen) >= self.first;
                script.inputs.insert(player, (timing, input.words(words)?));
            }
            self.server.script = Some(Box::new(script));
            self.server.take_touched();
            self.server.simulate(step).map_err(ReplayError::Step)?;
            indexes.extend(self.server.take_touched());
            indexes.sort_unstable();
            indexes.dedup();
            if has_its_past {
                return indexes
                    .iter()
                    .find_map(|&index| self.compare(state, index).transpose())
                    .transpose();
            }
        }
        self.puppet.pose(&mut self.server, (state, &indexes), |player| player).map(|()| None)
    }

    fn compare(&self, state: &State, index: Index) -> Result<Option<Divergence>, ReplayError> {
        let (server, body) = (&self.server, state.bodies.get(&index));
        let (theirs, ours) =
            (body.map(|it| index.entity(it.identity.generation)), server.entity_at(index));
        let Some(entity) = theirs.or(ours) else { return Ok(None) };
        let found = |field: &str, [recorded, stepped]: [Value; 2]| {
            Ok(Some(Divergence {
                tick: server.tick(),
                entity,
                field: field.into(),
                recorded,
                stepped,
            }))
        };
        let Some(body) = body.filter(|_| theirs == ours) else {
            return found("exists", [theirs, ours].map(|it| Value::Bool(it == Some(entity))));
        };
        let (owners, parents) = (
            [body.identity.owner, server.owner(entity)],
            [body.identity.parent, server.parent(entity)],
        );
        if owners[0] != owners[1] {
            return found("owner", owners.map(|it| it.map_or(Value::Absent, |it| it.0.into())));
        } else if parents[0] != parents[1] {
            return found("parent", parents.map(|it| it.map_or(Value::Absent, Value::Entity)));
        }
        for (info, it) in self.recorded.components().iter().zip(&self.puppet.components) {
            let Some(it) = it else { continue };
            let (recorded, stepped) = (body.value(info.id().0), server.words(entity, it.id));
            let Some((recorded, stepped)) = recorded.zip(stepped) else {
                if recorded.is_some() != stepped.is_some() {
                    return found(
                        info.name(),
                        [recorded, stepped].map(|it| Value::Bool(it.is_some())),
                    );
                }
                continue;
            };
            // There and back, which leaves of each value what both schemas can say.
            let sides = [&it.words(recorded)?[..], stepped].map(|words| {
                let mut shared = Vec::new();
                it.outward.to_local_words(words, &mut shared);
                shared
            });
            if let Some(field) = info.first_difference(&sides[0], &sides[1]) {
                let name = format!("{}.{}", info.name(), info.fields()[field].name());
                return found(&name, sides.map(|words| readable(info, &words, field)));
            }
        }
        Ok(None)
    }
}
