//! What one frame shows, as plain data for any renderer.

use tickwire::{Client, Entity, Tick};

use crate::geometry::Vec2;
use crate::protocol::{Aim, Gear, Life, Position, Profile, Rocket};
use crate::rules::{DASH_RELOAD_TICKS, ROCKET_RELOAD_TICKS};

/// A fighter as it is to be drawn.
#[derive(Clone, Debug)]
pub struct Fighter {
    /// Its id.
    pub entity: Entity,
    /// Its centre.
    pub position: Vec2,
    /// Where its gun points.
    pub aim_radians: f32,
    /// Out of [`FULL_HEALTH`](crate::host::FULL_HEALTH). Zero during the last stand and after.
    pub health: u8,
    /// Whether it is waiting to respawn, and is only on the scoreboard.
    pub is_down: bool,
    /// Whether it is this client's.
    pub is_own: bool,
    /// Its name and score.
    pub profile: Profile,
}

/// The world at one frame: this player's part predicted, and the rest interpolated.
#[derive(Clone, Debug, Default)]
pub struct Scene {
    /// Every fighter, best score first.
    pub fighters: Vec<Fighter>,
    /// Each rocket's place and direction.
    pub rockets: Vec<(Vec2, f32)>,
    /// Where the server last said this player's fighter was.
    pub ghost: Option<Vec2>,
    /// How far the next rocket has reloaded, from 0 to 1.
    pub rocket_charge: f32,
    /// The same for the next dash.
    pub dash_charge: f32,
}

impl Scene {
    /// Reads the client's world as it should be drawn now.
    pub fn of(client: &Client) -> Self {
        let mut scene = Self::default();
        for (entity, position) in client.iter_drawn::<Position>() {
            if let Some(rocket) = client.drawn::<Rocket>(entity) {
                scene.rockets.push((position.into(), rocket.radians));
            } else {
                scene.fighters.extend(fighter(client, entity, position.into()));
            }
        }
        scene.fighters.sort_by_key(|fighter| (u32::MAX - fighter.profile.score, fighter.entity));
        if let Some(own) = scene.own().map(|fighter| fighter.entity) {
            let gear: Gear = client.predicted(own).unwrap_or_default();
            let now = shown_tick(client, true);
            let charge =
                |ready: u64, ticks| 1.0 - ready.saturating_sub(now.0) as f32 / ticks as f32;
            scene.rocket_charge = charge(gear.rocket_ready, ROCKET_RELOAD_TICKS);
            scene.dash_charge = charge(gear.dash_ready, DASH_RELOAD_TICKS);
            scene.ghost = client.get::<Position>(own).map(Vec2::from);
        }
        scene
    }

    /// This player's fighter.
    pub fn own(&self) -> Option<&Fighter> {
        self.fighters.iter().find(|fighter| fighter.is_own)
    }

    /// The other fighters that can be hit.
    pub fn targets(&self) -> impl Iterator<Item = &Fighter> {
        self.fighters.iter().filter(|fighter| !fighter.is_own && fighter.health > 0)
    }
}

fn shown_tick(client: &Client, is_own: bool) -> Tick {
    let predicted = client.predicted_tick().filter(|_| is_own);
    predicted.or(client.drawn_tick()).unwrap_or_default()
}

fn fighter(client: &Client, entity: Entity, position: Vec2) -> Option<Fighter> {
    let is_own = client.player().is_some() && client.owner(entity) == client.player();
    let life: Life = client.drawn(entity)?;
    Some(Fighter {
        entity,
        position,
        aim_radians: client.drawn::<Aim>(entity)?.radians,
        health: life.health,
        is_down: life.is_down(shown_tick(client, is_own)),
        is_own,
        profile: client.drawn(entity)?,
    })
}
