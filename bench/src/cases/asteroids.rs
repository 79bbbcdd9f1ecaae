//! KinematicSoup's benchmark of colliding asteroids, beside the figure that it publishes.

use std::rc::Rc;

use anyhow::Result;

use crate::ours::games::asteroids::{AsteroidsGame, Error, Sent};
use crate::ours::{Links, Match};
use crate::race::{Contender, Figures};
use crate::report::{Row, rounded};
use crate::worlds::asteroids::{self, Asteroid, RATE_HZ};

const TICKS: usize = 120 * RATE_HZ as usize;
const REACTOR_KILOBYTES_PER_SECOND: f64 = 10.0;

pub fn run(ticks: Option<usize>) -> Result<Row> {
    let ticks: Rc<[_]> = asteroids::simulate(ticks.unwrap_or(TICKS)).into();
    let mut row = Row::default();
    for (sent, name, words) in [
        (Sent::Transforms, "exact", "with no tolerance"),
        (Sent::LooseTransforms, "tolerant", "with a tolerance of one step"),
        (Sent::TransformsAndRates, "rates", "with velocities too, as rates"),
    ] {
        let (figures, Error { metres, radians }) = play(&ticks, sent)?;
        let (kilobytes, degrees) = (figures.bytes * RATE_HZ / 1e3, radians.to_degrees());
        let [size, millimetres, angle] = [kilobytes, metres * 1e3, degrees].map(rounded);
        let measured = format!("{size} kB/s {words}, at worst {millimetres} mm and {angle}° off");
        if sent == Sent::Transforms {
            row = Row::new(&figures);
            let goal = REACTOR_KILOBYTES_PER_SECOND;
            row.judge(measured, goal.to_string(), kilobytes < goal);
        } else {
            row.note(measured);
        }
        row.detail(format!("{name}_kilobytes_per_second"), kilobytes);
        row.detail(format!("{name}_worst_metres"), metres);
        row.detail(format!("{name}_worst_degrees"), degrees);
    }
    Ok(row)
}

/// Every tick counts, and the client is compared with the world after each.
fn play(ticks: &Rc<[Vec<Asteroid>]>, sent: Sent) -> Result<(Figures, Error)> {
    let links = Links { clients: 1, rtt_ms: (100.0, 100.0), loss: 0.0 };
    let mut it = Match::new(AsteroidsGame::new(Rc::clone(ticks), sent), links)?;
    let (mut samples, mut worst) = (Vec::new(), Error::default());
    for _ in 0..ticks.len() {
        samples.push(it.tick()?);
        worst = it.game.worst_error(&it.host, it.client(0), worst)?;
    }
    it.game.check_error(worst)?;
    it.check()?;
    Ok((Figures::of(&samples), worst))
}
