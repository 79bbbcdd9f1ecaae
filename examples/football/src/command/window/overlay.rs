//! The scoreboard, the announcements, and the lines of keys and figures.

use football::host::WINNING_GOALS;
use football::player::Scene;
use football::rules::COUNTDOWN_TICKS;
use macroquad::color::Color;
use tickwire::ClientStatus;

use super::Game;
use super::brush::{Brush, CHALK, NIGHT, TEAMS, VIEW};

const NAMES: [&str; 2] = ["BLUE", "ORANGE"];
const DIM: Color = Color::from_hex(0x93a1b8);

pub fn paint(game: &Game, scene: &Scene) {
    let (brush, edge) = (Brush::pitch(), VIEW.y / 2.0);
    brush.plate([0.0, 2.2 - edge], [13.4, 2.0], 0.8, NIGHT);
    for (team, side) in [(0, -1.0), (1, 1.0)] {
        brush.plate([side * 2.6, 2.2 - edge], [2.4, 1.7], 0.5, TEAMS[team]);
        brush.text(&scene.score.goals[team].to_string(), [side * 2.6, 2.2 - edge], 4.0, CHALK);
        brush.text(NAMES[team], [side * 9.0, 2.2 - edge], 2.0, TEAMS[team]);
    }
    if let Some((text, colour)) = announcement(game, scene) {
        brush.text(&text, [0.3, -10.7], 8.0, NIGHT);
        brush.text(&text, [0.0, -11.0], 8.0, colour);
    }
    let (client, on) = (&game.client, |is_on| if is_on { "on" } else { "off" });
    let keys = format!(
        "WASD drive   Space boost   B autopilot: {}   G server's view: {}   1-5 simulated link: {}",
        on(game.autopilot.is_some()),
        on(game.shows_server),
        client.link_simulation(),
    );
    brush.text(&keys, [0.0, edge - 2.1], 1.0, CHALK);
    let rtt = client.link_stats().and_then(|link| link.rtt).unwrap_or_default().as_millis();
    let last = client.rollbacks().recent().next_back().map(|it| format!(", the last at {it}"));
    let (count, last) = (client.rollbacks().count(), last.unwrap_or_default());
    brush.text(&format!("{rtt} ms. Rollbacks: {count}{last}"), [0.0, edge - 0.9], 1.0, DIM);
}

fn announcement(game: &Game, scene: &Scene) -> Option<(String, Color)> {
    let (score, ticks_left) = (scene.score, scene.score.kick_off.saturating_sub(scene.tick));
    Some(match (game.client.status(), score.scorer.map(|team| usize::from(team % 2))) {
        (ClientStatus::Connecting, _) => ("CONNECTING".into(), CHALK),
        (ClientStatus::Reconnecting, _) => ("RECONNECTING".into(), CHALK),
        (_, Some(team)) if ticks_left > COUNTDOWN_TICKS => match score.goals[team] {
            WINNING_GOALS => (format!("{} WINS!", NAMES[team]), TEAMS[team]),
            _ => ("GOAL!".into(), TEAMS[team]),
        },
        _ if ticks_left == 0 => return None,
        _ => ((3 * ticks_left.min(COUNTDOWN_TICKS)).div_ceil(COUNTDOWN_TICKS).to_string(), CHALK),
    })
}
