//! The seats that pass from one server to the next.

use super::Sessions;
use super::connection::{Interruption, Seat};
use crate::PlayerId;
use crate::link::Budget;
use crate::session::{DisconnectReason, SeatHash};

impl Sessions {
    pub(in crate::server) fn describe_seat(&self, player: PlayerId) -> Option<(SeatHash, Budget)> {
        self.seats.get(&player).map(|seat| (seat.hash, seat.budget))
    }

    pub(in crate::server) fn next_player(&self) -> u64 {
        self.next_player
    }

    pub(in crate::server) fn go_on_from(&mut self, next_player: u64, level: (u64, String)) {
        (self.next_player, (self.level_number, self.level)) = (next_player, level);
    }

    /// Holds a seat as if its connection had just broken. `false` if there is no room.
    pub(in crate::server) fn inherit_seat(
        &mut self,
        player: PlayerId,
        hash: SeatHash,
        budget: Option<Budget>,
    ) -> bool {
        let reason = DisconnectReason::ConnectionLost("the match moved to another server".into());
        let absence = Some(Interruption { reason, since: self.uptime.awake });
        let budget = budget.unwrap_or(self.config.budget);
        let seat = Seat {
            hash,
            is_inherited: true,
            slot: None,
            has_joined: true,
            absence,
            budget,
            simulation: None,
        };
        self.seats.insert(player, seat);
        self.seats.len() <= self.config.max_players
    }

    pub(in crate::server) fn usual_budget(&self) -> Budget {
        self.config.budget
    }
}
