//! The choices that a game can make about replication.

use crate::schema::ComponentId;

/// When a change is sent again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Resend {
    /// In every snapshot until it is acknowledged. A loss then costs one snapshot's delay.
    UntilAcknowledged,
    /// Only when its packet was lost. That is far cheaper for what changes now and then, but
    /// after a loss, entities that are not changing stay unconfirmed for a round trip.
    OnLoss,
}

/// What a player's snapshots are coded against. A newer baseline takes fewer bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BaselineMode {
    /// The newest snapshot that the player has acknowledged. A loss costs that snapshot alone.
    #[default]
    Acknowledged,
    /// The second snapshot before. A loss halves the rate of snapshots for a round trip.
    TwoBack,
    /// The snapshot before. A loss stops them for a round trip.
    OneBack,
}

/// How a server replicates. The defaults suit most games.
///
/// ```
/// # use tickwire_core::replication::{ReplicationOptions, Resend};
/// let options = ReplicationOptions::default().resend(Resend::OnLoss);
/// ```
#[derive(Clone, Debug)]
pub struct ReplicationOptions {
    pub(super) resend: Option<Resend>,
    pub(super) learns_codes: bool,
    pub(super) baselines: Option<BaselineMode>,
    pub(crate) threads: usize,
    pub(super) apart: Vec<ComponentId>,
}

impl Default for ReplicationOptions {
    fn default() -> Self {
        Self { resend: None, learns_codes: true, baselines: None, threads: 1, apart: Vec::new() }
    }
}

impl ReplicationOptions {
    /// One policy for every change. By default, only corrections under a tolerance are sent
    /// [`OnLoss`](Resend::OnLoss), and only to a client that has lost nothing lately.
    #[must_use]
    pub fn resend(self, resend: Resend) -> Self {
        Self { resend: Some(resend), ..self }
    }

    /// Whether code tables are learned from the running game, which is the default.
    ///
    /// All players share the tables, so they reflect statistics of entities that a player cannot
    /// see. Without them, a player's bytes depend on nothing but what that player sees.
    #[must_use]
    pub fn learn_codes(self, learns_codes: bool) -> Self {
        Self { learns_codes, ..self }
    }

    /// One mode for every player. By default the server picks the cheapest that each player's link
    /// can bear, and [`Acknowledged`](BaselineMode::Acknowledged) turns that off.
    ///
    /// A client that predicts entities which it does not own has acknowledged baselines anyway. A
    /// server on which many players see many changes may use older ones, to share more work.
    #[must_use]
    pub fn baselines(self, mode: BaselineMode) -> Self {
        Self { baselines: Some(mode), ..self }
    }

    /// Sends a component apart from the rest of its entity, so that a large change to it, such as
    /// a sorted inventory, holds nothing else up.
    ///
    /// Its changes then go reliably and belong to no tick: a client has only its newest value, and
    /// may have the entity before it. Do not predict such a component. [`Schema::component_id`]
    /// gives a type's id.
    ///
    /// [`Schema::component_id`]: crate::Schema::component_id
    #[must_use]
    pub fn send_apart(mut self, component: ComponentId) -> Self {
        self.apart.push(component);
        self
    }

    /// Splits the players into this many shares, from 1 to 256, and encodes, encrypts and sends
    /// them on rayon's threads. The bytes are the same as on one.
    #[cfg(feature = "parallel")]
    #[must_use]
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: threads.clamp(1, 256), ..self }
    }
}
