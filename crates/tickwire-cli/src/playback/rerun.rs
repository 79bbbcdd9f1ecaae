//! Plays a replay into a server's world.

use std::collections::VecDeque;
use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result};
use tickwire::replay::{Replay, Rerun, Survey};
use tickwire::schema::Value;
use tickwire::{Entity, PlayerId, Schema, Server, ServerEvent, Tick};

use super::CLOCK_COMPONENT;
use crate::hosting::Game;
use crate::output::note;

/// Opens a replay, and says what it lacks.
pub fn open_replay(path: &Path) -> Result<(Replay, Survey)> {
    let name = || path.display().to_string();
    anyhow::ensure!(!path.is_dir(), "{} is a folder, not a file", name());
    let file = File::open(path).with_context(|| format!("cannot read {}", name()))?;
    let mut replay = Replay::new(file).with_context(name)?;
    let survey = replay.survey().with_context(name)?;
    if let Some(first) = survey.gaps.first() {
        let lost: u64 = survey.gaps.iter().map(|gap| gap.end().0 - gap.start().0 + 1).sum();
        note(format_args!(
            "note: the replay lacks {lost} ticks, the first of them {}",
            first.start()
        ));
    }
    if survey.is_cut_short {
        note(format_args!(
            "note: the replay is cut short, and opens up to tick {}",
            replay.ticks().end()
        ));
    } else if survey.damaged_bytes > 0 {
        note(format_args!("note: {} bytes of the replay are damaged", survey.damaged_bytes));
    }
    Ok((replay, survey))
}

pub struct Rerunner {
    rerun: Rerun,
    last: Tick,
    length_ticks: u64,
    is_at_end: bool,
    /// The recorded players whom no client stands for yet.
    uncast: VecDeque<PlayerId>,
    /// In the replay of a recording: its clock's entity, and the tick that was last put in it.
    clock: Option<(Entity, Value)>,
}

impl Rerunner {
    pub fn new(
        (replay, survey): (Replay, Survey),
        schema: &Schema,
        max_ticks: Option<u64>,
    ) -> Result<Self> {
        let (first, last) = replay.ticks().into_inner();
        let length_ticks = (last.0 - first.0 + 1).min(max_ticks.unwrap_or(u64::MAX));
        let (rerun, uncast) = (Rerun::new(replay, schema)?, survey.players().into());
        Ok(Self { rerun, last, length_ticks, is_at_end: false, uncast, clock: None })
    }

    /// A recording's clock names a tick of the server that played it first.
    fn move_clock(&mut self, server: &mut Server, played: Tick) -> Result<()> {
        let Some(component) = server.schema().component_named(CLOCK_COMPONENT) else {
            return Ok(());
        };
        let mut entities = self.clock.as_ref().map(|it| it.0).into_iter().chain(server.entities());
        let found = entities.find_map(|entity| Some((entity, server.values(entity, component)?)));
        drop(entities);
        if let Some((entity, mut values)) = found
            && let Some(from) =
                values.first_mut().filter(|it| self.clock.as_ref().is_none_or(|old| old.1 != **it))
        {
            let shift = server.tick().0.wrapping_sub(played.0);
            *from = Value::Integer(from.as_i64().unwrap_or(0).wrapping_add_unsigned(shift));
            self.clock = Some((entity, from.clone()));
            server.set_values(entity, component, &values)?;
        }
        Ok(())
    }
}

impl Game for Rerunner {
    fn length_ticks(&self) -> Option<u64> {
        Some(self.length_ticks)
    }

    fn is_over(&self, played_ticks: u64) -> bool {
        self.is_at_end || played_ticks >= self.length_ticks
    }

    fn step(&mut self, server: &mut Server) -> Result<()> {
        let played = self.rerun.play_tick(server)?;
        self.is_at_end = played.is_none_or(|tick| tick >= self.last);
        played.map_or(Ok(()), |tick| self.move_clock(server, tick))
    }

    fn on_event(&mut self, server: &mut Server, event: &ServerEvent) -> Result<()> {
        if let ServerEvent::Joined(player) = *event
            && let Some(recorded) =
                self.uncast.pop_front_if(|_| server.spectating(player).is_none())
        {
            self.rerun.cast(recorded, player);
        }
        Ok(())
    }
}
