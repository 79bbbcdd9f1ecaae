//! Where each player points. This is ordinary replication, on the mirror's connection.

use anyhow::Result;
use tickwire::{Replicate, Server};

use crate::railway::Point;

/// On an entity that its player owns.
#[derive(Clone, Copy, Debug, Replicate)]
pub(crate) struct Cursor(pub(crate) Point);

/// A player's report of where they point.
#[derive(Clone, Copy, Debug, Replicate)]
pub(crate) struct Pointing(pub(crate) Point);

pub(crate) fn update(server: &mut Server) -> Result<()> {
    while let Some(report) = server.poll_message::<Pointing>() {
        if server.is_connected(report.player) {
            let owned = server.owned_by(report.player).next();
            let entity = owned.unwrap_or_else(|| server.spawn());
            server.set_owner(entity, Some(report.player))?;
            server.set(entity, &Cursor(report.message.0))?;
        }
    }
    let is_left =
        |entity: &_| server.owner(*entity).is_none_or(|owner| !server.is_connected(owner));
    for entity in
        server.iter::<Cursor>().map(|(entity, _)| entity).filter(is_left).collect::<Vec<_>>()
    {
        server.despawn(entity);
    }
    Ok(())
}
