//! The server's part of the game: who is in it, damage, score and chat.

use std::collections::BTreeMap;
use std::time::Duration;

use tickwire::replay::Spectating;
use tickwire::replication::Visibility;
use tickwire::{Channel, Entity, PlayerId, Recipients, Server, ServerBuilder, ServerEvent, Tick};

use crate::geometry::Vec2;
use crate::protocol::{
    self, Aim, Blast, Gear, Life, Notice, Position, Profile, Rename, Say, TICK_RATE,
};
use crate::rules::{self, BLAST_RADIUS, Effect};
use crate::{Error, map};

/// What a fighter starts with.
pub const FULL_HEALTH: u8 = 100;

const RIFLE_DAMAGE: u8 = 4;
const BLAST_DAMAGE: f32 = 70.0;
const LAST_STAND_TICKS: u64 = 30;
const DOWN_TICKS: u64 = 90;
/// Longer than a seat is held.
const AWAY_TICKS: u64 = 1 << 20;
/// After a restart or a change of host, fighters stand this long for their players to come back.
const RETURN_TICKS: u64 = 300;
const CHAT_INTERVAL_TICKS: u64 = 20;
/// It fits the time that a beaten fighter is down.
const KILL_CAM: Duration = Duration::from_millis(1300);

/// A server with the arena's schema and tick rate.
pub fn server() -> ServerBuilder {
    let server = Server::builder(protocol::schema()).tick_rate(TICK_RATE).max_players(64);
    server.keep_history(KILL_CAM).spectators(Spectating::everything())
}

#[derive(Clone, Copy, Debug)]
struct Seat {
    fighter: Entity,
    may_chat_from: Tick,
}

/// Runs the match on a server.
#[derive(Debug, Default)]
pub struct Host {
    seats: BTreeMap<PlayerId, Seat>,
    effects: Vec<Effect>,
    waits_until: Tick,
}

impl Host {
    /// Goes on with the match that a server has from a checkpoint.
    pub fn restore(server: &Server) -> Self {
        let seat =
            |(fighter, _)| Some((server.owner(fighter)?, Seat { fighter, may_chat_from: Tick(0) }));
        let seats = server.iter::<Profile>().filter_map(seat).collect::<BTreeMap<_, _>>();
        let waits_until = server.tick() + if seats.is_empty() { 0 } else { RETURN_TICKS };
        Self { seats, effects: Vec::new(), waits_until }
    }

    /// Plays one tick. Call it between the server's `receive` and `send`.
    pub fn tick(&mut self, server: &mut Server) -> Result<(), Error> {
        while let Some(event) = server.poll_event() {
            match event {
                ServerEvent::Joined(player) if server.spectating(player).is_none() => {
                    self.seat(server, player)?
                }
                ServerEvent::Left(player, _) => self.unseat(server, player)?,
                _ => {}
            }
        }
        self.hide_absent(server)?;
        self.relay_chat(server)?;
        self.effects.clear();
        server.simulate(|world| rules::step(world, &mut self.effects))?;
        for &effect in &self.effects {
            self.apply(server, effect)?;
        }
        for seat in self.seats.values() {
            let life: Life = server.get(seat.fighter).unwrap_or_default();
            if life.respawns == server.tick().0 {
                server.set(seat.fighter, &Life { health: FULL_HEALTH, ..life })?;
            }
        }
        Ok(())
    }

    /// The shots and explosions of the last tick.
    pub fn effects(&self) -> &[Effect] {
        &self.effects
    }

    fn seat(&mut self, server: &mut Server, player: PlayerId) -> Result<(), Error> {
        let fighter = server.spawn();
        server.set_owner(fighter, Some(player))?;
        server.set(fighter, &Position::from(map::spawn_point(player.0)))?;
        server.set(fighter, &Aim::default())?;
        server.set(fighter, &Gear::default())?;
        server.set(fighter, &Life { health: FULL_HEALTH, ..Life::default() })?;
        server
            .set(fighter, &Profile { name: format!("Guest {}", player.0), ..Profile::default() })?;
        self.seats.insert(player, Seat { fighter, may_chat_from: Tick(0) });
        Ok(())
    }

    /// A player whose seat is held keeps their score, and leaves no ghost on the floor.
    fn hide_absent(&self, server: &mut Server) -> Result<(), Error> {
        for (&player, &Seat { fighter, .. }) in &self.seats {
            let (was_away, falls) =
                (server.visibility(fighter) == Some(Visibility::OWNER), server.tick().0);
            let is_away =
                !server.is_connected(player) && (was_away || server.tick() >= self.waits_until);
            if is_away != was_away {
                let respawns = falls + if is_away { AWAY_TICKS } else { LAST_STAND_TICKS };
                server.set(fighter, &Life { health: 0, falls, respawns })?;
                server.set_visibility(
                    fighter,
                    if is_away { Visibility::OWNER } else { Visibility::EVERYONE },
                )?;
            }
        }
        Ok(())
    }

    fn unseat(&mut self, server: &mut Server, player: PlayerId) -> Result<(), Error> {
        let Some(seat) = self.seats.remove(&player) else { return Ok(()) };
        announce(server, format!("{} left", profile(server, seat.fighter).name))?;
        server.despawn(seat.fighter);
        Ok(())
    }

    fn relay_chat(&mut self, server: &mut Server) -> Result<(), Error> {
        while let Some(letter) = server.poll_message::<Rename>() {
            let (seat, name) = (self.seats.get(&letter.player), printable(&letter.message.name));
            if let Some(seat) = seat.filter(|_| !name.is_empty()) {
                server.set(seat.fighter, &Profile { name, ..profile(server, seat.fighter) })?;
            }
        }
        while let Some(letter) = server.poll_message::<Say>() {
            let (seat, text) =
                (self.seats.get_mut(&letter.player), printable(&letter.message.text));
            if let Some(seat) = seat.filter(|seat| seat.may_chat_from <= server.tick()) {
                seat.may_chat_from = server.tick() + CHAT_INTERVAL_TICKS;
                announce(server, format!("{}: {text}", profile(server, seat.fighter).name))?;
            } else {
                let notice = Notice { text: format!("Too soon, so not sent: {text}") };
                // A player who is flooding may have no room left for it.
                server.send_message(letter.player, Channel::ReliableOrdered, &notice).ok();
            }
        }
        Ok(())
    }

    fn apply(&self, server: &mut Server, effect: Effect) -> Result<(), Error> {
        match effect {
            Effect::Shot(_, shot) => {
                server.send_message(Recipients::All, Channel::Unreliable, &shot)?;
                if let Some((shooter, target)) = shot.shooter.zip(shot.target) {
                    hurt(server, shooter, target, RIFLE_DAMAGE)?;
                }
            }
            Effect::Blast(owner, centre) => {
                let blast = Blast { at: centre.into() };
                server.send_message(Recipients::All, Channel::Unreliable, &blast)?;
                let Some(attacker) = self.seats.get(&owner) else { return Ok(()) };
                for seat in self.seats.values().filter(|seat| seat.fighter != attacker.fighter) {
                    let place: Vec2 =
                        server.get::<Position>(seat.fighter).unwrap_or_default().into();
                    let damage = BLAST_DAMAGE * (1.0 - (place - centre).length() / BLAST_RADIUS);
                    hurt(server, attacker.fighter, seat.fighter, damage as u8)?;
                }
            }
        }
        Ok(())
    }
}

fn printable(text: &str) -> String {
    text.trim().chars().filter(|letter| !letter.is_control()).collect()
}

fn profile(server: &Server, fighter: Entity) -> Profile {
    server.get(fighter).unwrap_or_default()
}

fn announce(server: &mut Server, text: String) -> Result<(), Error> {
    server.send_message(Recipients::All, Channel::ReliableOrdered, &Notice { text })?;
    Ok(())
}

fn hurt(server: &mut Server, attacker: Entity, target: Entity, damage: u8) -> Result<(), Error> {
    let life: Life = server.get(target).unwrap_or_default();
    if life.health > damage {
        server.set(target, &Life { health: life.health - damage, ..life })?;
    } else if life.health > 0 {
        let falls = server.tick().0 + LAST_STAND_TICKS;
        server.set(target, &Life { health: 0, falls, respawns: falls + DOWN_TICKS })?;
        let (winner, loser) = (profile(server, attacker), profile(server, target));
        let news = format!("{} beat {}", winner.name, loser.name);
        server.bookmark(&news);
        announce(server, news)?;
        let players = server.owner(target).zip(server.owner(attacker));
        if let Some((beaten, killer)) = players.filter(|&(beaten, _)| server.is_connected(beaten)) {
            server
                .send_kill_cam(beaten, killer, KILL_CAM, move |_, owner| owner == Some(killer))?;
        }
        server.set(attacker, &Profile { score: winner.score + 1, ..winner })?;
        server.set(target, &Profile { falls: loser.falls + 1, ..loser })?;
    }
    Ok(())
}
