//! Which team an entity belongs to, for the components that a team is sent.

use super::{Circle, Interest};
use crate::PlayerId;
use crate::replication::indexes::{Block, Index};

impl Interest {
    /// Gives an entity a team of its own, or with `None` leaves it to that of its owner.
    pub(crate) fn set_team(&mut self, index: Index, own: Option<u32>, owners: Option<u32>) {
        self.has_own_team.set(index, own.is_some());
        let team = own.or(owners);
        let old = match team {
            Some(team) => self.teams.insert(index, team),
            None => self.teams.remove(&index),
        };
        if old != team {
            old.inspect(|&old| self.leave(Circle::Allies(old), index));
            team.inspect(|&new| self.circles.entry(Circle::Allies(new)).or_default().insert(index));
        }
    }

    pub(crate) fn own_team(&self, index: Index) -> Option<u32> {
        self.has_own_team.contains(index).then(|| self.teams[&index])
    }

    pub(crate) fn note_owners_team(&mut self, index: Index, team: Option<u32>) {
        if !self.has_own_team.contains(index) {
            self.set_team(index, None, team);
        }
    }

    pub(crate) fn note_players_team(&mut self, player: PlayerId, team: Option<u32>) {
        let mut owned = std::mem::take(&mut self.pending);
        owned.extend(self.owned_by(player));
        owned.drain(..).for_each(|index| self.note_owners_team(index, team));
        self.pending = owned;
    }

    /// The entities that belong to a team.
    pub(crate) fn allies(&self, team: Option<u32>) -> &[Block] {
        team.map_or(&[], |team| self.members(Circle::Allies(team)))
    }
}
