//! A mirror beside a replay or a feed, which has the world's copies and edits as a save does.

use super::replica::{MirroredCopy, Work};
use super::{CopyPhase, MirrorClient};
use crate::client::ShownMirror;
use crate::footage::MirrorPart;
use crate::mirror::id::Unit;
use crate::mirror::protocol::Terms;
use crate::mirror::save;
use crate::mirror::{MirrorError, MirrorEvent, Simulation};

impl<S: Simulation> MirrorClient<S> {
    pub(super) fn follow_shown(&mut self, shown: &mut ShownMirror) {
        if let Err(error) = shown.parts.drain(..).try_for_each(|part| self.take_shown(&part)) {
            (self.phase, self.saved_edits) = (CopyPhase::Failed, None);
            self.bulletin.post(MirrorEvent::Failed(error));
        }
        let Some(replica) = self.replica.as_mut().filter(|_| self.saved_edits.is_some()) else {
            return;
        };
        (replica.confirmed_tick, self.beats.newest_tick) = (shown.tick, shown.tick);
        let stats = &mut self.bulletin.status.stats;
        for _ in 0..replica.ready_ticks().min(self.options.max_ticks_per_update.into()) {
            replica.step(&mut self.simulation, &self.options, stats, None);
        }
        (stats.tick, stats.objects) = (replica.world.tick(), replica.world.object_count() as u64);
    }

    fn take_shown(&mut self, part: &MirrorPart) -> Result<(), MirrorError> {
        match (part, &mut self.replica, &self.saved_edits) {
            (MirrorPart::Copy(bytes), ..) => {
                let (restored, edits) =
                    save::open_checkpoint(&mut self.simulation, bytes, &self.options)?;
                let terms = Terms {
                    tick: restored.world.tick(),
                    author_key: 0,
                    digest_ticks: 1,
                    history_ticks: 0,
                    unit: Unit::Object,
                    streamed: Default::default(),
                    is_refresh: false,
                };
                self.saved_edits = Some(save::SavedEdits::new(edits.as_ref(), &self.catalog)?);
                (self.replica, self.phase) =
                    (Some(MirroredCopy::new(restored.world, terms)), CopyPhase::Following);
                self.bulletin.post(MirrorEvent::Copied);
            }
            (MirrorPart::Edit(bytes), Some(replica), Some(saved))
                if !replica.is_overfull(&self.options) =>
            {
                let logged = save::LoggedEdit::from_bytes(bytes).map_err(save::bad)?;
                let bytes = self.catalog.encode_edit(&saved.read::<S::Edit>(&logged.bytes)?)?;
                replica.plan(logged.tick, Work::Edit(logged.author.map(|author| author.0), bytes));
            }
            (MirrorPart::Edit(_), ..) => {}
        }
        Ok(())
    }
}
