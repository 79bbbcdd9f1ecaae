//! Charges the ledger for what clients send, as the transports hand it over.

use super::{Listener, Transports};
use crate::ledger::{Inbound, Intake, Ledger};
use crate::link::{self, Stream};
use crate::server::sessions::ClientConnection;
use crate::session::{Control, GAME_STREAM, Service};

/// `connection` is `None` for a peer that was turned away.
pub(in crate::server) fn charge_packet(
    packet: &[u8],
    connection: Option<&mut ClientConnection>,
    ledger: &mut Ledger,
) {
    let mut intake = Intake::default();
    intake.packets = 1;
    let (mut framing_bytes, mut segments) = (packet.len(), 0);
    let header_bytes = link::survey(packet, |stream, content_bytes, ends_message| {
        intake.charge(kind_of(stream), content_bytes as u64, ends_message.into());
        (framing_bytes, segments) = (framing_bytes - content_bytes, segments + 1);
    });
    match header_bytes {
        Some(header_bytes) => {
            intake.charge(Inbound::Acks, header_bytes as u64, 1);
            intake.charge(Inbound::Framing, (framing_bytes - header_bytes) as u64, segments);
        }
        None => intake.charge(Inbound::Unreadable, packet.len() as u64, 1),
    }
    ledger.received.all.add(&intake);
    if let Some(connection) = connection {
        let meters = connection.meters();
        meters.received_bytes += packet.len() as u64;
        meters.uncharged_packets += 1;
        meters.unfiled.add(&intake);
        file(connection, ledger);
    }
}

fn kind_of(stream: Stream) -> Inbound {
    match Service::of(stream) {
        Some(Service::Inputs) => Inbound::Inputs,
        Some(Service::OwnerWrites) => Inbound::OwnerWrites,
        Some(
            Service::Edits | Service::Hashes | Service::Repairs | Service::Rota | Service::Copies,
        ) => Inbound::Mirroring,
        None if stream == GAME_STREAM => Inbound::Messages,
        None if stream == Control::STREAM => Inbound::Session,
        _ => Inbound::Unreadable,
    }
}

/// What a connection sent is among the others until it has a player.
fn file(connection: &mut ClientConnection, ledger: &mut Ledger) {
    if let Some(player) = connection.payer() {
        ledger.received.file(player, &std::mem::take(&mut connection.meters().unfiled));
    }
}

impl Transports {
    /// Brings the ledger up to what the transports have received beyond the packets in it.
    pub(in crate::server) fn charge_received(&mut self, ledger: &mut Ledger) {
        for listener in &mut self.listeners {
            let Some(total_bytes) = listener.transport.total_received_bytes() else { continue };
            let added_bytes = total_bytes.saturating_sub(listener.received_bytes);
            listener.received_bytes += added_bytes;
            listener.unfiled_received_bytes += added_bytes;
            let packets = std::mem::take(&mut listener.uncharged_packets);
            ledger.received.all.charge(Inbound::Transport, added_bytes, packets);
        }
    }
}

impl Listener {
    /// Puts a connection's share of that down to its player.
    pub(super) fn file_received(&mut self, connection: &mut ClientConnection, ledger: &mut Ledger) {
        let peer_bytes = self.transport.received_bytes(connection.link.port.peer);
        let meters = connection.meters();
        if let Some(peer_bytes) = peer_bytes {
            let added_bytes = peer_bytes.saturating_sub(meters.received_bytes);
            meters.received_bytes += added_bytes;
            // Packets from before the connection look like overhead here, but are charged already.
            let added_bytes = added_bytes.min(self.unfiled_received_bytes);
            self.unfiled_received_bytes -= added_bytes;
            let packets = std::mem::take(&mut meters.uncharged_packets);
            meters.unfiled.charge(Inbound::Transport, added_bytes, packets);
        }
        file(connection, ledger);
    }
}
