//! The client's part of the game, for a window or a bot.

use tickwire::{Client, ClientBuilder, Entity};

use crate::Vector;
use crate::protocol::{self, Ball, Body, Boost, Car, Pad, Score};

/// A client with the game's schema. The pitch is small, so all of it is near enough to predict.
pub fn client() -> ClientBuilder {
    Client::builder(protocol::schema()).predict_near(["Body.position"], f64::INFINITY)
}

/// A car as it is drawn.
#[derive(Clone, Copy, Debug)]
pub struct Driver {
    /// The car's entity.
    pub entity: Entity,
    /// Whose it is and what it does.
    pub car: Car,
    /// Where it is.
    pub body: Body,
    /// `None` for an opponent.
    pub boost: Option<Boost>,
    /// It is this client's.
    pub is_own: bool,
}

/// All that a frame shows.
#[derive(Clone, Debug, Default)]
pub struct Scene {
    /// The last tick that was predicted.
    pub tick: u64,
    /// The cars.
    pub drivers: Vec<Driver>,
    /// The ball.
    pub ball: Body,
    /// Each pad, and how many ticks remain until it is ready.
    pub pads: Vec<(Vector, u64)>,
    /// The score.
    pub score: Score,
}

impl Scene {
    /// What a client should draw now.
    pub fn of(client: &Client) -> Self {
        let tick = client.predicted_tick().unwrap_or_default().0;
        let body = |entity| client.drawn::<Body>(entity).unwrap_or_default();
        let drivers = client.iter_drawn::<Car>().map(|(entity, car)| Driver {
            entity,
            car,
            body: body(entity),
            boost: client.drawn(entity),
            is_own: client.owner(entity) == client.player(),
        });
        let pads = client.iter_drawn::<Pad>();
        let pads = pads.map(|(it, pad)| (body(it).place(), pad.ready_on.saturating_sub(tick)));
        Self {
            tick,
            drivers: drivers.collect(),
            ball: client.iter_drawn::<Ball>().next().map(|it| body(it.0)).unwrap_or_default(),
            pads: pads.collect(),
            score: client.singleton().unwrap_or_default(),
        }
    }

    /// This client's car.
    pub fn own(&self) -> Option<&Driver> {
        self.drivers.iter().find(|driver| driver.is_own)
    }
}
