//! Puts edits in one order, and decides on each.

use std::collections::{HashMap, VecDeque};
use std::io::ErrorKind;
use std::sync::Arc;

use super::MirrorServer;
use super::saving::Saving;
use crate::Server;
use crate::footage::MirrorPart;
use crate::mirror::limits::{MAX_EDITS_PER_TICK, MAX_PENDING_BYTES, MAX_PENDING_EDITS};
use crate::mirror::protocol::{ToClient, write_blob, write_option, write_verdict};
use crate::mirror::save::LoggedEdit;
use crate::mirror::stream::PayloadKind;
use crate::mirror::{Conflict, EditId, EditRefusal, MirrorEvent, ObjectId, Simulation};
use crate::wire::BitWriter;
use crate::{PlayerId, Tick};

/// An edit without a verdict.
#[derive(Debug)]
pub(super) struct Proposal {
    /// The player and their author key; `None` for the server.
    pub(super) author: Option<(PlayerId, u64)>,
    pub(super) number: u64,
    pub(super) seen_tick: Tick,
    pub(super) bytes: Vec<u8>,
}

impl Proposal {
    fn player(&self) -> Option<PlayerId> {
        self.author.map(|author| author.0)
    }
}

/// An edit that has taken effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Acceptance {
    tick: Tick,
    author: Option<(PlayerId, u64)>,
    number: u64,
}

/// Proposals in order of arrival.
#[derive(Debug, Default)]
pub(super) struct Proposals {
    queue: VecDeque<Proposal>,
    /// Each author's count and bytes in the queue.
    loads: HashMap<Option<PlayerId>, (usize, usize)>,
}

impl Proposals {
    /// An honest client can have each of its pending edits here twice, after a fresh copy.
    pub(super) fn push(&mut self, proposal: Proposal) -> bool {
        let (count, bytes) = self.loads.entry(proposal.player()).or_default();
        let fits = *count < 2 * MAX_PENDING_EDITS && *bytes < 2 * MAX_PENDING_BYTES;
        if fits {
            (*count, *bytes) = (*count + 1, *bytes + proposal.bytes.len());
            self.queue.push_back(proposal);
        }
        fits
    }

    fn pop(&mut self) -> Option<Proposal> {
        let Some(proposal) = self.queue.pop_front() else {
            self.queue.shrink_to(MAX_EDITS_PER_TICK);
            return None;
        };
        let (count, bytes) = self.loads.remove(&proposal.player())?;
        if count > 1 {
            self.loads.insert(proposal.player(), (count - 1, bytes - proposal.bytes.len()));
        }
        Some(proposal)
    }
}

/// Who lately edited each object, and when.
#[derive(Debug, Default)]
pub(super) struct Recent {
    by_object: HashMap<ObjectId, (Tick, Option<PlayerId>)>,
    by_age: VecDeque<(Tick, ObjectId)>,
}

impl Recent {
    fn note(&mut self, object: ObjectId, tick: Tick, author: Option<PlayerId>) {
        self.by_object.insert(object, (tick, author));
        self.by_age.push_back((tick, object));
    }

    fn forget_before(&mut self, oldest: Tick) {
        while let Some((tick, object)) = self.by_age.pop_front_if(|(tick, _)| *tick < oldest) {
            if self.by_object.get(&object).is_some_and(|latest| latest.0 == tick) {
                self.by_object.remove(&object);
            }
        }
        if self.by_age.is_empty() {
            self.by_age.shrink_to(MAX_EDITS_PER_TICK);
        }
    }

    fn conflict(&self, object: ObjectId, author: PlayerId, seen_tick: Tick) -> Option<Conflict> {
        let &(earlier_tick, earlier_author) = self.by_object.get(&object)?;
        let is_unseen = earlier_tick > seen_tick && earlier_author != Some(author);
        is_unseen.then_some(Conflict { object, author, earlier_author, earlier_tick })
    }
}

impl<S: Simulation> MirrorServer<S> {
    pub(super) fn apply_proposals(&mut self, server: &mut Server) {
        let tick = self.world.tick();
        self.recent.forget_before(tick - u64::from(self.options.history_ticks));
        let mut accepted = Vec::new();
        for _ in 0..MAX_EDITS_PER_TICK {
            let Some(proposal) = self.proposals.pop() else { break };
            let known =
                proposal.author.and_then(|(_, key)| self.authors.verdict(key, proposal.number));
            let is_new = known.is_none();
            let verdict = known.unwrap_or_else(|| self.decide(&proposal));
            let takes_effect = is_new && verdict.is_ok();
            let Proposal { author, number, .. } = proposal;
            match verdict {
                Ok(tick) => self.acknowledge(Acceptance { tick, author, number }),
                refusal => self.tell_verdict(author, number, refusal),
            }
            accepted.extend(takes_effect.then_some(proposal));
        }
        if let Some(log) = &mut server.extras.mirror {
            log.parts.extend(accepted.iter().map(|Proposal { author, number, bytes, .. }| {
                let edit =
                    LoggedEdit { tick, author: *author, number: *number, bytes: bytes.clone() };
                MirrorPart::Edit(edit.to_bytes().into())
            }));
        }
        if let Some(draft) = server.draft() {
            accepted
                .iter()
                .for_each(|it| draft.note_edit(LoggedEdit::recorded(tick, it.player(), &it.bytes)));
        }
        if !accepted.is_empty() {
            self.broadcast(&accepted);
        }
    }

    fn decide(&mut self, proposal: &Proposal) -> Result<Tick, EditRefusal> {
        let tick = self.world.tick();
        let verdict = self.attempt(proposal).map(|()| tick);
        let stats = &mut self.bulletin.status.stats;
        if verdict.is_ok() {
            stats.edits_accepted += 1;
            self.world.uncommitted().for_each(|id| self.recent.note(id, tick, proposal.player()));
            self.world.commit();
        } else {
            stats.edits_refused += 1;
            self.world.roll_back().tell(&mut self.simulation);
        }
        if let Some((_, key)) = proposal.author {
            self.authors.record(key, proposal.number, verdict.clone(), tick);
        }
        verdict
    }

    /// Leaves the edit's changes uncommitted.
    fn attempt(&mut self, proposal: &Proposal) -> Result<(), EditRefusal> {
        let edit = self.world.catalog.decode_edit::<S::Edit>(&proposal.bytes);
        let edit = edit.map_err(|error| format!("the edit cannot be read: {error}"))?;
        if let Some(player) = proposal.player() {
            self.simulation.permit(&edit, player)?;
        }
        self.simulation.apply(&mut self.world, &edit, proposal.player())?;
        if let Some(player) = proposal.player() {
            let objects = self.world.uncommitted();
            for conflict in
                objects.filter_map(|id| self.recent.conflict(id, player, proposal.seen_tick))
            {
                self.simulation.resolve(&edit, &conflict)?;
            }
        }
        self.log(proposal)
    }

    fn log(&mut self, proposal: &Proposal) -> Result<(), EditRefusal> {
        let Some(saving) = &mut self.saving else { return Ok(()) };
        let Proposal { author, number, .. } = *proposal;
        let logged =
            LoggedEdit { tick: self.world.tick(), author, number, bytes: proposal.bytes.clone() };
        saving.append(&logged).map_err(|error| {
            // The error's own words may hold a path, which is no business of a player's.
            let cause = match error.kind() {
                ErrorKind::AlreadyExists => "another file has taken the save's place".into(),
                kind => kind.to_string(),
            };
            let refusal = EditRefusal::new(format!("the server could not save it ({cause})"));
            self.bulletin.post(MirrorEvent::Failed(error.into()));
            refusal
        })
    }

    fn acknowledge(&mut self, acceptance: Acceptance) {
        self.unsaved.insert(acceptance);
        self.acknowledge_saved();
        if self.unsaved.contains(&acceptance) {
            let mut writer = ToClient::Applied.start();
            writer.write_unsigned(acceptance.number);
            writer.write_unsigned(acceptance.tick.0);
            self.send_to_author(acceptance.author, &writer);
        }
    }

    pub(super) fn acknowledge_saved(&mut self) {
        if let Some(Err(error)) = self.saving.as_mut().map(Saving::poll) {
            self.bulletin.post(MirrorEvent::Failed(error.into()));
        }
        while let Some(&Acceptance { tick, author, number }) = self.unsaved.first()
            && self.saving.as_ref().is_none_or(|saving| saving.has_saved(tick))
        {
            self.unsaved.pop_first();
            self.tell_verdict(author, number, Ok(tick));
        }
    }

    fn tell_verdict(
        &mut self,
        author: Option<(PlayerId, u64)>,
        number: u64,
        verdict: Result<Tick, EditRefusal>,
    ) {
        if author.is_none() {
            return self.bulletin.post_verdict(EditId(number), verdict);
        }
        let mut writer = ToClient::Verdict.start();
        writer.write_unsigned(number);
        write_verdict(&verdict, &mut writer);
        self.send_to_author(author, &writer);
    }

    fn send_to_author(&mut self, author: Option<(PlayerId, u64)>, message: &BitWriter) {
        if let Some((player, key)) = author
            && let Some(follower) = self.followers.get_mut(&player).filter(|f| f.author_key == key)
        {
            follower.queue(PayloadKind::Edit, message.as_bytes().into());
        }
    }

    fn broadcast(&mut self, accepted: &[Proposal]) {
        let mut writer = ToClient::Edits.start();
        writer.write_unsigned(self.world.tick().0);
        writer.write_unsigned(accepted.len() as u64);
        for proposal in accepted {
            write_option(proposal.player().map(|player| player.0), &mut writer);
            write_blob(&proposal.bytes, &mut writer);
        }
        let message: Arc<[u8]> = writer.as_bytes().into();
        for follower in self.followers.values_mut() {
            follower.queue(PayloadKind::Edit, Arc::clone(&message));
            follower.owes_beat = true;
        }
    }
}
