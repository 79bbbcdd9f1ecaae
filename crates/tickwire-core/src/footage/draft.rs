//! The moment that a server or client is making, and the recordings that it goes to.

use std::io::Write;
use std::sync::Arc;

use super::writer::Tap;
use super::{Header, Mark, MarkKind, MirrorPart, Moment, ReplayWriter};
use crate::Tick;
use crate::session::Warnings;

/// A seek simulates a mirrored world for up to this long.
const COPY_SECONDS: f64 = 30.0;
const MAX_SPARE_MOMENTS: usize = 32;
/// For a client that records, and makes no moments while it hears nothing.
const MAX_WAITING_BYTES: usize = 256 << 20;

#[derive(Debug)]
pub(crate) struct Draft {
    pub(crate) moment: Moment,
    taps: Vec<Tap>,
    spare: Vec<Arc<Moment>>,
    /// The mirrored world's tick at its last copy since the last whole moment.
    copied: Option<Tick>,
}

impl Default for Draft {
    fn default() -> Self {
        let (mut moment, taps, spare) = <(Moment, _, _)>::default();
        moment.is_whole = true;
        Self { moment, taps, spare, copied: None }
    }
}

impl Draft {
    /// `marks` go into this recording alone.
    pub(crate) fn record<W: Write>(
        &mut self,
        out: W,
        marks: Vec<(Tick, MarkKind)>,
    ) -> ReplayWriter<W> {
        let (tap, writer) =
            Tap::open(out, marks.into_iter().map(|(tick, kind)| Mark { tick, kind }).collect());
        self.taps.push(tap);
        writer
    }

    pub(crate) fn is_recording(&self) -> bool {
        !self.taps.is_empty()
    }

    pub(crate) fn is_full(&self) -> bool {
        8 * self.moment.size_words() + 1024 * self.moment.marks.len() > MAX_WAITING_BYTES
    }

    pub(crate) fn mark(&mut self, tick: Tick, kind: MarkKind) {
        self.moment.marks.push(Mark { tick, kind });
    }

    /// Notes the tick that a mirrored world has reached, and takes a copy of it if one is due.
    pub(crate) fn note_mirror(
        &mut self,
        (tick, rate_hz): (Tick, f64),
        copy: impl FnOnce() -> Vec<u8>,
    ) {
        self.moment.mirror_tick = Some(tick);
        let lasts = |copied| (copied..copied + (COPY_SECONDS * rate_hz) as u64).contains(&tick);
        if !self.copied.is_some_and(lasts) {
            MirrorPart::Copy(copy().into()).add_to(&mut self.moment.mirror);
            self.copied = Some(tick);
        }
    }

    pub(crate) fn note_edit(&mut self, edit: Vec<u8>) {
        self.moment.mirror.extend(self.copied.map(|_| MirrorPart::Edit(edit.into())));
    }

    /// For a mirrored world that has changed other than by its edits and steps.
    pub(crate) fn forget_copy(&mut self) {
        self.copied = None;
    }

    /// Ends the moment and hands it to the recordings. [`recycle`](Self::recycle) it after use.
    pub(crate) fn publish(
        &mut self,
        tick: Tick,
        header: &Header,
        warnings: &mut Warnings,
    ) -> Arc<Moment> {
        let mut published = self.spare.pop().unwrap_or_default();
        self.moment.tick = tick;
        std::mem::swap(
            Arc::get_mut(&mut published).expect("a spare has no other holder"),
            &mut self.moment,
        );
        self.moment.clear();
        let mut taps = std::mem::take(&mut self.taps);
        taps.retain_mut(|tap| tap.offer((&published, header), |it| self.recycle(it), warnings));
        if taps.iter().any(Tap::is_ready_for_whole) {
            self.start_whole();
        }
        self.taps = taps;
        published
    }

    /// Makes the moment a whole one. Nothing may have been put into it yet.
    pub(crate) fn start_whole(&mut self) {
        (self.moment.is_whole, self.copied) = (true, None);
    }

    pub(crate) fn recycle(&mut self, mut moment: Arc<Moment>) {
        let is_free =
            Arc::get_mut(&mut moment).is_some_and(|it| !it.is_whole && it.mirror.is_empty());
        self.spare.extend((is_free && self.spare.len() < MAX_SPARE_MOMENTS).then_some(moment));
    }
}
