//! Puts moments where the game reads the world.

use crate::Client;
use crate::footage::{Cursor, Fate, Lens, Moment, Moments, ReplayError};
use crate::replication::receiving::Receiver;
use crate::replication::snapshots::HISTORY_SNAPSHOTS;
use crate::{PlayerId, Tick};

/// Play jumps a gap of more snapshots than this, and slides across a shorter one.
pub(super) const LONGEST_SLIDE_SNAPSHOTS: u64 = HISTORY_SNAPSHOTS / 4;

pub(super) struct Screen {
    pub(super) cursor: Cursor,
    /// The fractional tick that is drawn. The cursor is at the first moment that is not before it.
    pub(super) position: f64,
    /// The tick of the moment that was shown before the cursor's.
    pub(super) previous: f64,
    lens: Lens,
    shown: Moment,
    components: Vec<u16>,
}

impl Screen {
    pub(super) fn new() -> Self {
        let (cursor, shown, components) = Default::default();
        Self {
            cursor,
            position: 0.0,
            previous: 0.0,
            lens: Lens::for_playback(None),
            shown,
            components,
        }
    }

    pub(super) fn tick(&self) -> f64 {
        self.cursor.state.tick.unwrap_or_default().0 as f64
    }

    /// Shows the cursor's moment as a world that has no past, from this player's place or from all.
    pub(super) fn cut(
        &mut self,
        client: &mut Client,
        player: Option<PlayerId>,
        has_messages: bool,
    ) -> Result<(), ReplayError> {
        (self.lens, self.position) = (Lens::for_playback(player), self.tick());
        self.show(client, has_messages)
    }

    /// Shows each moment up to the first that is not before `position`, as far as there are any.
    pub(super) fn play_to(
        &mut self,
        (client, moments): (&mut Client, &mut impl Moments),
        mut position: f64,
        has_messages: bool,
    ) -> Result<(), ReplayError> {
        let interval = client.clock().map_or(1, |clock| clock.ticks_per_snapshot());
        while self.tick() < position
            && let Some(next) = self.cursor.peek(moments)?
        {
            if next > Tick(self.tick() as u64) + LONGEST_SLIDE_SNAPSHOTS * u64::from(interval) {
                position = position.max(next.0 as f64);
            }
            self.previous = self.tick();
            self.cursor.advance();
            self.show(client, has_messages)?;
        }
        self.position = position.min(self.tick());
        client.session.show_position(Some(self.position));
        Ok(())
    }

    fn show(&mut self, client: &mut Client, has_messages: bool) -> Result<(), ReplayError> {
        let (Some(seat), Some(world)) = (client.session.seat(), client.replication.as_deref_mut())
        else {
            return Ok(());
        };
        self.lens.show((&seat.schema, &self.cursor.state), &self.cursor.moment, &mut self.shown);
        self.show_world(world)?;
        let (shown, footage) = (&self.shown, &mut client.footage);
        for (posting, _, words) in shown.messages().filter(|_| has_messages) {
            client.messages.take_shown(seat, (posting, words), shown.tick);
            footage.recording.iter_mut().for_each(|it| it.take_message(posting, words));
        }
        footage.followed = shown.viewer;
        shown.mirror.iter().for_each(|part| part.add_to(&mut footage.mirror.parts));
        // A game that has no mirror takes none of it.
        if footage.mirror.parts.len() > self.cursor.state.mirror.len() {
            footage.mirror.parts.clone_from(&self.cursor.state.mirror);
        }
        footage.mirror.tick = self.cursor.state.mirror_tick.unwrap_or_default();
        shown.level.iter().for_each(|(number, name)| client.session.show_level(*number, name));
        Ok(())
    }

    fn show_world(&mut self, world: &mut Receiver) -> Result<(), ReplayError> {
        if self.shown.is_whole {
            world.restart();
        }
        world.begin_shown();
        for record in self.shown.all_records() {
            let Fate::Whole(it) = record.fate else {
                world.show_gone(record.index, record.fate == Fate::Gone { is_hidden: true });
                continue;
            };
            self.components.clear();
            self.components.extend(record.values().map(|value| value.0));
            let identity = (record.index.entity(it.generation), it.owner, it.parent);
            let value = |component| record.value(component).unwrap_or_default();
            world
                .show_entity(identity, &mut self.components, value)
                .map_err(|_| ReplayError::PastClientLimit)?;
        }
        self.shown.held.iter().for_each(|&index| world.show_held(index));
        world.end_shown(world.cadence.snapshot_at(self.shown.tick));
        Ok(())
    }
}
