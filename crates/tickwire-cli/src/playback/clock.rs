//! Which tick of the recording a tick of the server is.

use tickwire::schema::{Field, Value};
use tickwire::{Client, Entity, Schema, Tick};

use super::CLOCK_COMPONENT;

/// It changes only when a long gap is skipped, and when the match is cut short.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Clock {
    /// The server's tick that played the recording's tick `first`.
    pub from: Tick,
    pub first: i64,
    /// The server holds this tick until its clients have it.
    pub last: i64,
}

impl Clock {
    pub fn fields() -> [Field; 3] {
        ["from", "first", "last"].map(Field::integer)
    }

    pub fn to_values(self) -> [Value; 3] {
        [self.from.0.into(), self.first.into(), self.last.into()]
    }

    /// The clock that a client has, its entity, and the newest tick that it is known to hold for.
    pub fn read(client: &Client, known: Option<Entity>) -> Option<(Self, Entity, Tick)> {
        let component = client.schema()?.component_named(CLOCK_COMPONENT)?;
        let mut candidates = known.into_iter().chain(client.entities());
        let (entity, values) =
            candidates.find_map(|entity| Some((entity, client.values(entity, component)?)))?;
        let [from, first, last] = &values[..] else { return None };
        let from = Tick(from.as_i64()?.try_into().ok()?);
        let clock = Self { from, first: first.as_i64()?, last: last.as_i64()? };
        Some((clock, entity, client.confirmed_tick(entity)?))
    }

    pub fn recorded_tick(self, tick: Tick) -> Option<i64> {
        Some(self.first.saturating_add_unsigned(tick.0.checked_sub(self.from.0)?).min(self.last))
    }
}

/// Whether the client holds the end of a recording, every entity of it that it knows of confirmed.
pub fn has_last_tick(client: &Client) -> bool {
    Clock::read(client, None).is_some_and(|(clock, ..)| {
        let recorded = |entity| clock.recorded_tick(client.confirmed_tick(entity)?);
        client.entities().all(|entity| recorded(entity) == Some(clock.last))
    })
}

/// A client's newest tick as `--seen` numbers it: by the recording, if its server plays one.
pub fn recorded_tick(client: &Client) -> Option<i64> {
    let tick = client.newest_tick()?;
    match has_clock(client.schema()?) {
        true => Clock::read(client, None)?.0.recorded_tick(tick),
        false => tick.0.try_into().ok(),
    }
}

pub fn has_clock(schema: &Schema) -> bool {
    schema.component_named(CLOCK_COMPONENT).is_some()
}
