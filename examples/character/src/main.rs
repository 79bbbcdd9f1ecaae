//! A predicted Rapier character walks over a hill and pushes a box, across a simulated link.
//!
//! `cargo run -p character -- rtt=200ms,loss=2%` prints its way and the client's rollbacks.

mod physics;

use std::error::Error;
use std::process::ExitCode;

use tickwire::harness::Harness;
use tickwire::link::LinkSimulation;
use tickwire::prediction::History;
use tickwire::{Client, Entity, Server};

use crate::physics::{Character, Controls, Crate, Physics};

/// A server and one client, each with a physics world of its own.
struct Walk {
    harness: Harness,
    server_physics: Physics,
    client_physics: History<Physics>,
    character: Entity,
    pushed: Entity,
}

impl Walk {
    fn new(link: LinkSimulation) -> Result<Self, Box<dyn Error>> {
        let mut harness = Harness::new(Server::builder(physics::schema()).build()?, 1);
        let player = harness.join();
        harness.set_link(link)?;
        let server = &mut harness.server;
        let (character, pushed) = (server.spawn(), server.spawn());
        server.set(character, &Character { y: 0.8, ..Character::default() })?;
        server.set_owner(character, Some(player))?;
        server.set(pushed, &Crate { position: [15.0, 0.6], ..Crate::default() })?;
        let (server_physics, client_physics) = (Physics::new(), History::new(Physics::new()));
        let mut walk = Self { harness, server_physics, client_physics, character, pushed };
        walk.play(180, 0)?;
        Ok(walk)
    }

    fn play(&mut self, ticks: u32, walk: i8) -> Result<(), Box<dyn Error>> {
        for _ in 0..ticks {
            self.harness.server.simulate(|step| self.server_physics.step(step))?;
            let client = &mut self.harness.clients[0];
            // The player does not own the box, but would walk into where it was a moment ago.
            client.set_predicted(self.pushed, true);
            let controls = Controls { walk, jump: false };
            client.predict_with(&controls, &mut self.client_physics, Physics::step)?;
            self.harness.step();
        }
        Ok(())
    }

    fn client(&self) -> &Client {
        &self.harness.clients[0]
    }

    fn predicted(&self) -> Option<(Character, Crate)> {
        self.client().predicted(self.character).zip(self.client().predicted(self.pushed))
    }
}

fn run(spec: &str) -> Result<(), Box<dyn Error>> {
    let mut walk = Walk::new(tickwire::read_link_spec(spec)?)?;
    let settling_rollbacks = walk.client().rollbacks().count();
    println!("second  character x, y  box x  rollbacks");
    for second in 1..=10 {
        walk.play(60, i8::from(second < 9))?;
        let (Character { x, y, .. }, pushed) =
            walk.predicted().ok_or("no world came over the link")?;
        let rollbacks = walk.client().rollbacks().count() - settling_rollbacks;
        println!("{second:>6}  {x:>8.2} {y:>5.2}  {:>5.2}  {rollbacks:>9}", pushed.position[0]);
    }
    if let Some(rollback) = walk.client().rollbacks().recent().next_back() {
        println!("last rollback: {rollback}");
    }
    Ok(())
}

fn main() -> ExitCode {
    let Err(error) = run(&std::env::args().nth(1).unwrap_or("rtt=200ms".into())) else {
        return ExitCode::SUCCESS;
    };
    eprintln!("error: {error}");
    ExitCode::FAILURE
}

#[cfg(test)]
mod tests {
    use super::*;

    fn actual(walk: &Walk) -> Option<(Character, Crate)> {
        walk.harness.server.get(walk.character).zip(walk.harness.server.get(walk.pushed))
    }

    #[test]
    fn the_character_crosses_the_hill_and_pushes_the_box_without_a_rollback() {
        let mut walk = Walk::new("rtt=200ms".parse().unwrap()).unwrap();
        let rollbacks = walk.client().rollbacks().count();
        walk.play(185, 1).unwrap();
        assert!(walk.predicted().unwrap().0.y > 2.5);
        walk.play(280, 1).unwrap();
        walk.play(60, 0).unwrap();
        assert!(actual(&walk).unwrap().1.position[0] > 16.0);
        assert_eq!(
            (walk.predicted(), walk.client().rollbacks().count()),
            (actual(&walk), rollbacks)
        );
    }

    #[test]
    fn a_box_that_the_server_kicks_is_corrected_and_prediction_settles() {
        let mut walk = Walk::new("rtt=200ms".parse().unwrap()).unwrap();
        let (rollbacks, resting) = (walk.client().rollbacks().count(), actual(&walk).unwrap().1);
        walk.harness.server.set(walk.pushed, &Crate { velocity: [2.0, 0.0], ..resting }).unwrap();
        walk.play(120, 0).unwrap();
        assert!(actual(&walk).unwrap().1.position[0] > 15.3);
        assert_eq!(walk.predicted(), actual(&walk));
        assert!((1..=3).contains(&(walk.client().rollbacks().count() - rollbacks)));
    }
}
