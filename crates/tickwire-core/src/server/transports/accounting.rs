//! Charges the ledger for everything but state payloads, which replication charges itself.

use super::Transports;
use crate::PlayerId;
use crate::ledger::{Ledger, Overhead};
use crate::link::{Account, Charge};
use crate::schema::Schema;
use crate::server::config::LedgerDetail;
use crate::server::sessions::{Charged, ClientConnection};
use crate::session::GAME_STREAM;

pub(in crate::server) fn new_ledger(schema: &Schema, detail: LedgerDetail) -> Option<Ledger> {
    (detail != LedgerDetail::Off).then(|| Ledger::new(schema, detail == LedgerDetail::WithEntities))
}

impl Transports {
    /// Brings the ledger up to what the transports have sent.
    pub(in crate::server) fn charge_all<'a>(
        &mut self,
        connections: impl Iterator<Item = &'a mut ClientConnection>,
        ledger: &mut Ledger,
    ) {
        let sweeps = self.bills.wants_sweep();
        for connection in connections {
            self.charge(connection, ledger);
            if sweeps {
                self.bills.queued.extend(queued_receipts(connection));
            }
        }
        for Charge { account, bytes, count } in self.workspace.take_charges() {
            match account {
                Account::Overhead(row) => ledger.charge(row, bytes as u64 * 8, count),
                Account::Call(index, receipt) => {
                    ledger.charge_call(index.into(), bytes as u64 * 8, count);
                    if count > 0 {
                        self.bills.charge(receipt, index.into(), ledger);
                    }
                }
            }
        }
        if sweeps {
            self.bills.sweep();
        }
        // What is left went to peers that are no longer, or never were, connections.
        for listener in &mut self.listeners {
            let total_bytes = listener.transport.total_sent_bytes().unwrap_or(0);
            let stray_bytes = total_bytes.saturating_sub(listener.accounted_bytes);
            listener.accounted_bytes += stray_bytes;
            listener.stray_bytes += stray_bytes;
            ledger.charge(Overhead::Transport, stray_bytes * 8, 0);
            ledger.charge_connection(None, stray_bytes * 8, 0);
        }
    }

    pub(in crate::server) fn charge(
        &mut self,
        connection: &mut ClientConnection,
        ledger: &mut Ledger,
    ) {
        let (listener, link) = (&mut self.listeners[connection.listener], &connection.link);
        let (before, (packets, sent_bytes)) = (connection.charged, link.sent_packets_and_bytes());
        let (handed_bytes, known_bytes) =
            (link.port.handed_bytes, before.transport_bytes.unwrap_or(0));
        let on_network_bytes = listener.transport.sent_bytes(link.port.peer).unwrap_or(0);
        let transport_bytes = on_network_bytes.saturating_sub(handed_bytes).max(known_bytes);
        let mut charged = Charged {
            packets,
            sent_bytes,
            handed_bytes,
            transport_bytes: Some(transport_bytes),
            ..before
        };

        let mut added_bytes = transport_bytes - known_bytes;
        if before.transport_bytes.is_none() {
            // The transport's handshake came before the connection, and was charged as stray.
            charged.unfiled_bytes = added_bytes.min(listener.stray_bytes);
            listener.stray_bytes -= charged.unfiled_bytes;
            added_bytes -= charged.unfiled_bytes;
        }
        listener.accounted_bytes += handed_bytes - before.handed_bytes + added_bytes;
        let (new_bytes, new_packets) =
            (sent_bytes - before.sent_bytes + added_bytes, packets - before.packets);
        if transport_bytes > 0 {
            ledger.charge(Overhead::Transport, added_bytes * 8, new_packets);
        }
        if connection.viewer().is_some() {
            ledger.forecast.transport.add(added_bytes * 8, new_packets);
        }
        charged.file(ledger, connection.payer(), new_bytes, new_packets);
        connection.charged = charged;
        listener.file_received(connection, ledger);
    }
}

/// Of the game's messages that a link may yet send.
fn queued_receipts(connection: &ClientConnection) -> impl Iterator<Item = u64> {
    let unreliable = connection.link.unreliable_accounts().filter_map(|account| match account {
        Account::Call(_, receipt) => Some(receipt),
        Account::Overhead(_) => None,
    });
    unreliable.chain(connection.link.undelivered(GAME_STREAM))
}

impl Charged {
    /// Puts bytes in the table by connection: among the others until there is a player.
    fn file(&mut self, ledger: &mut Ledger, player: Option<PlayerId>, bytes: u64, packets: u64) {
        ledger.charge_connection(None, bytes * 8, packets);
        self.unfiled_bytes += bytes;
        self.unfiled_packets += packets;
        if let Some(player) = player.filter(|_| self.unfiled_bytes > 0) {
            ledger.refile(player, self.unfiled_bytes * 8, self.unfiled_packets);
            (self.unfiled_bytes, self.unfiled_packets) = (0, 0);
        }
    }
}
