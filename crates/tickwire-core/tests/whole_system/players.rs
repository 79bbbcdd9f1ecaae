//! Joins, leaves, kicks, crashes, restarts and level changes.

use std::collections::BTreeSet;
use std::time::Duration;

use tickwire_core::{Client, ClientEvent, DisconnectReason, PlayerId, ServerEvent};

use crate::run::{Module, Run, Verdict};

const MAX_CLIENTS: usize = 8;

#[derive(Default)]
pub struct Players {
    /// Who is in the match, by the server's events.
    present: BTreeSet<PlayerId>,
    kicked: BTreeSet<PlayerId>,
    /// The client that joins once the links have healed.
    latecomer: Option<usize>,
}

fn add_client(run: &mut Run, like: Option<usize>) -> usize {
    let mut client =
        Client::builder(run.harness.server.schema().clone()).manual_loading(run.rng.u8(..3) == 0);
    if let Some(ticket) = like.and_then(|index| run.harness.clients[index].ticket()) {
        client = client.resume(ticket);
    }
    run.harness.add_client(client).unwrap()
}

impl Players {
    fn check_reason(&self, player: Option<PlayerId>, reason: &DisconnectReason) -> Verdict {
        match reason {
            DisconnectReason::Left | DisconnectReason::SeatExpired | DisconnectReason::Replaced => {
                Ok(())
            }
            DisconnectReason::Kicked(_)
                if player.is_some_and(|player| self.kicked.contains(&player)) =>
            {
                Ok(())
            }
            _ if reason.is_accident() => Ok(()),
            _ => Err(format!("a connection ended for no good cause: {reason}")),
        }
    }

    fn follow_events(&mut self, run: &Run) -> Verdict {
        for event in &run.server_events {
            let is_in_order = match event {
                ServerEvent::Joined(player) => self.present.insert(*player),
                ServerEvent::Left(player, reason) => self
                    .check_reason(Some(*player), reason)
                    .map(|()| self.present.remove(player))?,
                ServerEvent::JoinFailed(player, reason) => {
                    self.check_reason(*player, reason).map(|()| true)?
                }
                ServerEvent::Loaded(player)
                | ServerEvent::Interrupted(player, _)
                | ServerEvent::Reconnected(player, _) => self.present.contains(player),
                _ => false,
            };
            if !is_in_order {
                return Err(format!("{event:?} came out of order"));
            }
        }
        for (index, event) in &run.client_events {
            if let ClientEvent::Disconnected(reason) = event {
                self.check_reason(run.harness.clients[*index].player(), reason)?;
            }
        }
        Ok(())
    }

    fn upset(&mut self, run: &mut Run, index: usize) {
        match (run.rng.u8(..4), run.harness.clients[index].player()) {
            (0, _) => run.harness.clients[index].disconnect(),
            (1, Some(player)) => {
                self.kicked.insert(player);
                run.harness.server.kick(player, "by the seed");
            }
            (restarts, _) => {
                run.crashed.push(index);
                run.harness.pause(index, Duration::MAX);
                if restarts == 2 {
                    add_client(run, Some(index));
                }
            }
        }
    }
}

impl Module for Players {
    fn play(&mut self, run: &mut Run) -> Verdict {
        self.follow_events(run)?;
        for index in run.running() {
            if run.is_healing || run.one_in(10) {
                run.harness.clients[index].loaded();
            }
            if run.one_in(1200) {
                self.upset(run, index);
            }
        }
        let count = run.harness.clients.len();
        if count < MAX_CLIENTS && run.one_in(if count < 2 { 3 } else { 150 }) {
            add_client(run, None);
        }
        if run.one_in(400) {
            let name = run.harness.server.tick().0.to_string();
            run.harness.server.change_level(&name).map_err(|error| error.to_string())?;
        }
        if run.is_healing && self.latecomer.is_none() {
            self.latecomer = Some(add_client(run, None));
        }
        Ok(())
    }

    fn check(&mut self, run: &mut Run) -> Verdict {
        let (server, survivors) = (&run.harness.server, run.survivors());
        if !survivors.iter().any(|&(index, _)| Some(index) == self.latecomer) {
            return Err("a client that came after the faults is not in the match".into());
        }
        if let Some((index, _)) = survivors.iter().find(|&&(index, player)| {
            !run.harness.clients[index].is_connected() || !server.is_loaded(player)
        }) {
            return Err(format!("client {index} is neither playing nor disconnected"));
        }
        if !server.players().eq(self.present.iter().copied()) {
            return Err("the server's events do not add up to its players".into());
        }
        Ok(())
    }
}
