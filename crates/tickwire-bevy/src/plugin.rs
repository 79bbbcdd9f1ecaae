//! The plugin, which puts the parts together.

use bevy_app::{App, Plugin, PostUpdate, RunFixedMainLoop, RunFixedMainLoopSystems};
use bevy_ecs::prelude::*;

use crate::ends::Session;
use crate::ids::NetIds;
use crate::markers::LocalPlayer;
use crate::protocol::Protocol;
use crate::registration::TickwireAppExt;
use crate::stage::{TickwireSystems, add_stages};
use crate::{client, lifetime, registration, server, spatial, ticking};

/// Adds Tickwire to an app that has Bevy's `TimePlugin`. Add it before registering anything.
///
/// It replicates `ChildOf`, and `Transform` as a [`NetTransform`](crate::NetTransform).
#[derive(Clone, Debug)]
pub struct TickwirePlugin {
    replicates_transform: bool,
    local_players: u8,
}

impl Default for TickwirePlugin {
    fn default() -> Self {
        Self { replicates_transform: true, local_players: 1 }
    }
}

impl TickwirePlugin {
    /// Leaves `Transform` to the game, to send with another precision or not at all.
    #[must_use]
    pub fn without_transform(self) -> Self {
        Self { replicates_transform: false, ..self }
    }

    /// How many players may share a client, each with inputs of their own: one unless set. See
    /// [`LocalPlayer`] and [`LocalInputs`](crate::LocalInputs).
    ///
    /// # Panics
    ///
    /// Unless it is from 1 to 8.
    #[must_use]
    pub fn local_players(self, local_players: u8) -> Self {
        assert!((1..=8).contains(&local_players), "{local_players} local players: 1 to 8 can play");
        Self { local_players, ..self }
    }
}

impl Plugin for TickwirePlugin {
    fn build(&self, app: &mut App) {
        add_stages(app);
        app.init_resource::<Protocol>().init_resource::<NetIds>().init_resource::<Session>();
        let bevy_loop = RunFixedMainLoopSystems::FixedMainLoop;
        let tick = TickwireSystems::Tick
            .after(bevy_loop)
            .before(RunFixedMainLoopSystems::AfterFixedMainLoop);
        app.configure_sets(RunFixedMainLoop, (bevy_loop.run_if(not(ticking::is_driven)), tick));
        let frame = (lifetime::follow_session, server::run_due_ticks, client::run_frame).chain();
        app.add_systems(RunFixedMainLoop, frame.in_set(TickwireSystems::Tick));
        app.add_systems(PostUpdate, client::send.in_set(TickwireSystems::Send));
        app.add_plugins((ticking::plugin, server::plugin, client::plugin, registration::plugin));
        Protocol::of(app).local_players = self.local_players;
        if self.local_players > 1 {
            app.replicate::<LocalPlayer>();
        }
        if self.replicates_transform {
            spatial::register(app);
        }
        #[cfg(feature = "inspect")]
        app.add_plugins(crate::inspector::plugin);
    }
}
