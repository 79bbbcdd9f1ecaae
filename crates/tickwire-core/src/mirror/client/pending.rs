//! A player's own edits, from when they are made until they are in the world or refused.

use std::collections::VecDeque;

use crate::link::Channel;
use crate::mirror::event::Bulletin;
use crate::mirror::limits::{MAX_PENDING_BYTES, MAX_PENDING_EDITS};
use crate::mirror::protocol::{ToServer, write_blob};
use crate::mirror::{EditId, EditRefusal, MirrorError};
use crate::session::Service;
use crate::{Client, Tick};

struct PendingEdit<E> {
    number: u64,
    edit: E,
    message: Vec<u8>,
    /// When it takes effect, which the server may say before it has saved and accepted it.
    applied_tick: Option<Tick>,
    is_accepted: bool,
}

pub(super) struct Pending<E> {
    entries: VecDeque<PendingEdit<E>>,
    newest: u64,
    /// Edits up to this number have gone out since the last copy.
    sent: u64,
}

impl<E> Default for Pending<E> {
    fn default() -> Self {
        Self { entries: VecDeque::new(), newest: 0, sent: 0 }
    }
}

impl<E> Pending<E> {
    pub(super) fn push(
        &mut self,
        edit: E,
        bytes: Vec<u8>,
        seen: Tick,
    ) -> Result<EditId, MirrorError> {
        let number = self.newest + 1;
        let span = self.entries.front().map_or(0, |oldest| number - oldest.number);
        let held_bytes: usize = self.entries.iter().map(|entry| entry.message.len()).sum();
        if span >= MAX_PENDING_EDITS as u64 || held_bytes + bytes.len() > MAX_PENDING_BYTES {
            return Err(MirrorError::TooManyEdits);
        }
        let mut writer = ToServer::Edit.start();
        writer.write_unsigned(number);
        writer.write_unsigned(seen.0);
        write_blob(&bytes, &mut writer);
        let message = writer.as_bytes().to_vec();
        self.entries.push_back(PendingEdit {
            number,
            edit,
            message,
            applied_tick: None,
            is_accepted: false,
        });
        self.newest = number;
        Ok(EditId(number))
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (EditId, &E)> {
        self.entries.iter().map(|entry| (EditId(entry.number), &entry.edit))
    }

    /// The edits that a world at `tick` does not hold.
    pub(super) fn missing_at(&self, tick: Tick) -> impl Iterator<Item = &E> {
        let is_missing =
            move |entry: &&PendingEdit<E>| entry.applied_tick.is_none_or(|at| at > tick);
        self.entries.iter().filter(is_missing).map(|entry| &entry.edit)
    }

    pub(super) fn note_applied(&mut self, number: u64, tick: Tick) {
        if let Some(entry) = self.entries.iter_mut().find(|entry| entry.number == number) {
            entry.applied_tick = Some(tick);
        }
    }

    pub(super) fn send(&mut self, client: &mut Client) {
        let sent = self.sent;
        for entry in self.entries.iter().filter(|entry| entry.number > sent) {
            if client
                .send_service(Service::Edits, Channel::ReliableOrdered, &entry.message, None)
                .is_err()
            {
                return;
            }
            self.sent = entry.number;
        }
    }

    /// Verdicts from before a copy may be lost, so every edit is asked about again.
    pub(super) fn send_again(&mut self) {
        self.sent = 0;
        self.entries
            .iter_mut()
            .for_each(|entry| (entry.applied_tick, entry.is_accepted) = (None, false));
    }

    pub(super) fn judge(
        &mut self,
        number: u64,
        verdict: Result<Tick, EditRefusal>,
        bulletin: &mut Bulletin,
    ) {
        let Some(index) = self.entries.iter().position(|entry| entry.number == number) else {
            return;
        };
        match verdict {
            Ok(tick) => {
                let entry = &mut self.entries[index];
                (entry.applied_tick, entry.is_accepted) = (Some(tick), true);
            }
            Err(_) => {
                self.entries.remove(index);
                bulletin.status.stats.edits_refused += 1;
                bulletin.post_verdict(EditId(number), verdict);
            }
        }
    }

    /// An accepted edit stays pending until the world has it, so that it never blinks out.
    pub(super) fn settle(&mut self, world_tick: Tick, bulletin: &mut Bulletin) {
        self.entries.retain(|entry| {
            let tick = entry.applied_tick.filter(|&tick| entry.is_accepted && tick <= world_tick);
            tick.inspect(|&tick| bulletin.post_verdict(EditId(entry.number), Ok(tick))).is_none()
        });
    }
}
