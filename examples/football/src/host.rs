//! The server's part of the game: seats, goals and kick-offs.

use tickwire::{Entity, PlayerId, Server, ServerBuilder, ServerEvent};

use crate::protocol::{self, Ball, Body, Boost, Car, Pad, SEATS, Score, TICK_RATE};
use crate::rules::{self, COUNTDOWN_TICKS};
use crate::{Error, pitch};

/// The first team to this many wins, and the next match starts.
pub const WINNING_GOALS: u8 = 5;

/// For how long play goes on after a goal.
const CHEERING_TICKS: u64 = 100;

/// A server with the game's schema and tick rate, which relays inputs.
pub fn server() -> ServerBuilder {
    let server = Server::builder(protocol::schema()).tick_rate(TICK_RATE);
    server.max_players(SEATS.into()).relay_inputs(true)
}

/// Runs the match on a server.
#[derive(Debug)]
pub struct Host {
    ball: Entity,
    seats: [Option<(PlayerId, Entity)>; SEATS as usize],
}

impl Host {
    /// Lays out the pitch.
    pub fn new(server: &mut Server) -> Result<Self, Error> {
        for place in pitch::PADS {
            let pad = server.spawn();
            server.set(pad, &Pad::default())?;
            server.set(pad, &Body::at(place.into(), 0.0))?;
        }
        let ball = server.spawn();
        server.set(ball, &Ball)?;
        server.set(ball, &Body::default())?;
        Ok(Self { ball, seats: Default::default() })
    }

    /// Plays one tick. Call it between the server's `receive` and `send`.
    pub fn tick(&mut self, server: &mut Server) -> Result<(), Error> {
        while let Some(event) = server.poll_event() {
            match event {
                ServerEvent::Joined(player) => self.seat(server, player)?,
                ServerEvent::Left(player, _) => {
                    let seat = self.seats.iter_mut().find_map(|it| it.take_if(|it| it.0 == player));
                    seat.map(|(_, car)| server.despawn(car));
                }
                _ => {}
            }
        }
        server.simulate(rules::step)?;
        self.referee(server)
    }

    /// A new player starts a new match.
    fn seat(&mut self, server: &mut Server, player: PlayerId) -> Result<(), Error> {
        let seat = self.seats.iter().position(Option::is_none).ok_or("no seat is free")?;
        let (entity, car) = (server.spawn(), Car { seat: seat as u8, ..Car::default() });
        self.seats[seat] = Some((player, entity));
        server.set_team(player, Some(car.team().into()));
        server.set_owner(entity, Some(player))?;
        server.set(entity, &car)?;
        server.set(entity, &pitch::start(car))?;
        server.set(entity, &Boost(0))?;
        let kick_off = server.tick().0 + COUNTDOWN_TICKS;
        Ok(server.set_singleton(&Score { kick_off, ..Score::default() })?)
    }

    /// Only the server calls a goal, so that none is ever taken back.
    fn referee(&self, server: &mut Server) -> Result<(), Error> {
        let (tick, mut score) = (server.tick().0, server.singleton::<Score>().unwrap_or_default());
        let scorer = server.get::<Body>(self.ball).and_then(|ball| pitch::scorer(ball.place()));
        if let Some(team) = scorer.filter(|_| tick >= score.kick_off) {
            score.goals[usize::from(team)] += 1;
            (score.scorer, score.kick_off) = (scorer, tick + CHEERING_TICKS + COUNTDOWN_TICKS);
        } else if tick == score.kick_off && score.goals.contains(&WINNING_GOALS) {
            score.goals = [0, 0];
        }
        Ok(server.set_singleton(&score)?)
    }
}
