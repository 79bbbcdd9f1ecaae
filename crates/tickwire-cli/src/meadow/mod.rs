//! The demo's world: a meadow where a fifth of everything moves, and each player has a ranger who
//! sees about 250 things.

mod protocol;
mod walker;

use std::collections::BTreeMap;
use std::f32::consts::PI;
use std::ops::Range;
use std::time::Duration;

use anyhow::Result;
use fastrand::Rng;
use tickwire::replication::{View, Visibility};
use tickwire::session::{CallId, Recipients};
use tickwire::{Channel, Client, Entity, PlayerId, Server, ServerEvent, Time};

pub use self::protocol::schema;
use self::protocol::{
    Announcement, Bearing, Birdsong, Census, Energy, Name, Position, Species, Steer, Whistle,
};
use self::walker::Walker;
use crate::hosting::Game;

const VIEW_METRES: f32 = 50.0;
const VIEW_MARGIN_METRES: f32 = 2.0;
/// The margin adds about 4%.
const ENTITIES_IN_VIEW: f32 = 240.0;
/// An animal loses energy and changes course once in this many ticks.
const DECISION_TICKS: u64 = 60;
const DAY_TICKS: u64 = 150;
const BIRDSONG_TICKS: u64 = 45;

pub struct Meadow {
    length_ticks: Option<u64>,
    ticks: u64,
    rng: Rng,
    land: Range<f32>,
    /// Where a ranger's whole view lies on the land, as far as the land is large enough.
    paths: Range<f32>,
    /// Each with its energy.
    animals: Vec<(Walker, u8)>,
    rangers: BTreeMap<PlayerId, Walker>,
    births: u64,
}

impl Meadow {
    pub fn new(server: &mut Server, entities: u32, length_ticks: Option<u64>) -> Result<Self> {
        let side = VIEW_METRES * (PI * (entities as f32 / ENTITIES_IN_VIEW).max(1.0)).sqrt();
        let reach = (side / 2.0 - VIEW_METRES).max(10.0);
        let mut meadow = Self {
            length_ticks,
            ticks: 0,
            rng: Rng::with_seed(1),
            land: -side / 2.0..side / 2.0,
            paths: -reach..reach,
            animals: Vec::new(),
            rangers: BTreeMap::new(),
            births: 0,
        };
        for _ in 0..entities.div_ceil(5) {
            let animal = meadow.new_animal(server)?;
            meadow.animals.push(animal);
        }
        for index in 0..entities - entities.div_ceil(5) {
            let species = [Species::Grass, Species::Shrub, Species::Tree][index as usize % 3];
            meadow.place(server, species)?;
        }
        Ok(meadow)
    }

    fn place(&mut self, server: &mut Server, species: Species) -> Result<(Entity, Position)> {
        let Range { start, end } =
            *if let Species::Ranger = species { &self.paths } else { &self.land };
        let [x, y] = [(); 2].map(|()| start + self.rng.f32() * (end - start));
        let entity = server.spawn();
        server.set(entity, &species)?;
        server.set(entity, &Position { x, y })?;
        server.set_position(entity, [x, y])?;
        server.set_visibility(entity, Visibility::NEARBY)?;
        Ok((entity, Position { x, y }))
    }

    fn new_animal(&mut self, server: &mut Server) -> Result<(Walker, u8)> {
        let species = if self.rng.bool() { Species::Hare } else { Species::Deer };
        let ((entity, position), percent) = (self.place(server, species)?, self.rng.u8(1..=100));
        server.set(entity, &Energy { percent })?;
        Ok((Walker::new(entity, position, &mut self.rng), percent))
    }

    fn decide(&mut self, server: &mut Server, index: usize) -> Result<()> {
        let (animal, energy) = &mut self.animals[index];
        *energy = energy.saturating_sub(self.rng.u8(1..8));
        if *energy > 0 {
            animal.change_course(&mut self.rng);
            return Ok(server.set(animal.entity, &Energy { percent: *energy })?);
        }
        server.despawn(animal.entity);
        self.animals[index] = self.new_animal(server)?;
        self.births += 1;
        Ok(())
    }

    // A message fails only for a player who is away or far behind, and who can do without these.
    fn talk(&mut self, server: &mut Server) -> Result<()> {
        if self.ticks.is_multiple_of(DAY_TICKS) {
            let day = (self.ticks / DAY_TICKS) as u32 + 1;
            server.set_singleton(&Census { day, births: self.births })?;
            let dawn = Announcement { text: format!("Day {day} dawns") };
            let _ = server.send_message(Recipients::All, Channel::ReliableOrdered, &dawn);
        }
        for (&player, ranger) in &mut self.rangers {
            if (self.ticks + player.0).is_multiple_of(BIRDSONG_TICKS) {
                ranger.change_course(&mut self.rng);
                let song = Birdsong { at: ranger.position, pitch: self.rng.u8(..) };
                let _ = server.send_message(player, Channel::Unreliable, &song);
            }
        }
        while let Some(whistle) = server.poll_message::<Whistle>() {
            if let (Some(to), Some(ranger)) = (whistle.reply_to, self.rangers.get(&whistle.player))
            {
                let _ = server.reply(to, &Bearing { at: ranger.position });
            }
        }
        Ok(())
    }
}

impl Game for Meadow {
    fn length_ticks(&self) -> Option<u64> {
        self.length_ticks
    }

    fn step(&mut self, server: &mut Server) -> Result<()> {
        let seconds = server.tick_interval().as_secs_f32();
        let first = (self.ticks % DECISION_TICKS) as usize;
        for index in (first..self.animals.len()).step_by(DECISION_TICKS as usize) {
            self.decide(server, index)?;
        }
        for (animal, _) in &mut self.animals {
            animal.step(server, seconds, &self.land)?;
        }
        server.simulate(|world| {
            for ranger in self.rangers.values_mut() {
                let Steer(turn) = world.input(ranger.entity).unwrap_or_default();
                ranger.veer(f32::from(turn) / 100.0 * seconds);
            }
        })?;
        for (&player, ranger) in &mut self.rangers {
            ranger.step(server, seconds, &self.paths)?;
            let view = View::new([ranger.position.x, ranger.position.y], VIEW_METRES);
            server.set_view(player, view.margin(VIEW_MARGIN_METRES));
        }
        self.talk(server)?;
        self.ticks += 1;
        Ok(())
    }

    fn on_event(&mut self, server: &mut Server, event: &ServerEvent) -> Result<()> {
        match *event {
            ServerEvent::Joined(player) => {
                let (entity, position) = self.place(server, Species::Ranger)?;
                server.set(entity, &Name { text: format!("Ranger {}", player.0) })?;
                server.set_owner(entity, Some(player))?;
                self.rangers.insert(player, Walker::new(entity, position, &mut self.rng));
            }
            ServerEvent::Left(player, _) => {
                if let Some(ranger) = self.rangers.remove(&player) {
                    server.despawn(ranger.entity);
                }
            }
            _ => {}
        }
        Ok(())
    }
}

/// The client's side of the game.
#[derive(Clone, Default)]
pub struct Visitor {
    call: Option<CallId>,
    next_whistle: Time,
}

impl Visitor {
    pub fn play(&mut self, client: &mut Client, now: Time) {
        const WHISTLE_INTERVAL: Duration = Duration::from_secs(1);
        while client.poll_message::<Announcement>().is_some() {}
        while client.poll_message::<Birdsong>().is_some() {}
        // The server moves the ranger, so there is nothing to predict.
        let ranger = client.owned().next();
        ranger.into_iter().for_each(|ranger| client.set_predicted(ranger, false));
        let steer = Steer((now.since_origin().as_secs_f32().sin() * 40.0) as i8);
        client.predict(&steer, |_| {}).expect("the input is in the schema");
        self.call = self.call.filter(|&call| client.poll_reply::<Bearing>(call).is_none());
        if self.call.is_none() && now >= self.next_whistle {
            self.call = client.call(&Whistle, WHISTLE_INTERVAL).ok();
            self.next_whistle = now + WHISTLE_INTERVAL;
        }
    }
}
