//! Entities whose changes must arrive together.

use std::collections::VecDeque;

use super::Marks;
use crate::replication::frames::Frame;

#[derive(Debug, Default)]
pub(crate) struct Groups {
    /// By group number less one.
    members: Vec<Vec<u32>>,
    free: Vec<u32>,
    /// A despawned member stays, and keeps its index, while its removal is on its way.
    leaving: VecDeque<(Frame, u32)>,
}

impl Groups {
    pub(crate) fn is_empty(&self) -> bool {
        self.members.len() == self.free.len()
    }

    pub(crate) fn members(&self, group: u32) -> &[u32] {
        &self.members[group as usize - 1]
    }

    /// Makes a group of these indexes, each of which leaves any group that it was in.
    pub(crate) fn form(&mut self, marks: &mut [Marks], indexes: impl Iterator<Item = u32>) {
        let group = self.free.pop().unwrap_or_else(|| {
            self.members.push(Vec::new());
            self.members.len() as u32
        });
        for index in indexes {
            if marks[index as usize].group != group {
                self.leave(marks, index);
                marks[index as usize].group = group;
                self.members[group as usize - 1].push(index);
            }
        }
        if self.members(group).is_empty() {
            self.free.push(group);
        }
    }

    pub(crate) fn leave(&mut self, marks: &mut [Marks], index: u32) {
        let group = std::mem::take(&mut marks[index as usize].group);
        if group != 0 {
            let members = &mut self.members[group as usize - 1];
            members.retain(|&member| member != index);
            if members.is_empty() {
                self.free.push(group);
            }
        }
    }

    pub(super) fn leave_later(&mut self, index: u32, frame: Frame) {
        self.leaving.push_back((frame, index));
    }

    /// Takes out the next despawned member whose time is up, and gives its index.
    pub(super) fn release(&mut self, marks: &mut [Marks], frame: Frame) -> Option<u32> {
        let (_, index) = self.leaving.pop_front_if(|(due, _)| *due <= frame)?;
        self.leave(marks, index);
        Some(index)
    }
}
