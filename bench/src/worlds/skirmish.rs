//! A match of two teams, in which each player sees a different part of a changing world.

use std::f32::consts::{PI, TAU};

use anyhow::{Context, Result, ensure};

use super::circling::Body;

pub const PLAYERS: usize = 100;
pub const RATE_HZ: f64 = 60.0;
pub const INVENTORY_SLOTS: usize = 24;

/// With the player's team, a view holds about 500 entities.
pub const VIEW_RADIUS: f32 = 66.0;

/// An entity that is seen stays so up to here.
const OUTER_RADIUS: f32 = VIEW_RADIUS * 1.1;

const ENTITIES: usize = 5000;
const WIDTH: f32 = 400.0;

/// Each player's pawn and weapon come first among the bodies.
const PLAYERS_BODIES: usize = 2 * PLAYERS;

/// They and the pawns stand for a fifth of the time, so a fifth of all entities move on a tick.
const CREATURES: usize = 1050;

const REPLACED_PER_SECOND: usize = ENTITIES / 100;

const FULL_STAMINA: u16 = 1000;

pub type Inventory = [u16; INVENTORY_SLOTS];

/// What a Bevy app scopes the entities that no player owns to.
#[cfg(feature = "replicon")]
#[derive(bevy::prelude::States, Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Level;

/// A client's copy of a body.
#[derive(Clone, Copy)]
pub struct Seen {
    pub body: Body,
    pub inventory: Option<Inventory>,
    pub stamina: Option<u16>,
    /// Whether it is a child of the body before it.
    pub is_carried: bool,
}

/// What the last tick did. Entities are named by their index in `bodies`.
#[derive(Clone, Default)]
pub struct Events {
    /// Each was despawned, and another spawned under its index.
    pub replaced: Vec<usize>,
    pub moved: Vec<usize>,
    pub hurt: Vec<usize>,
    /// The players whose inventory changed.
    pub looted: Vec<usize>,
}

#[derive(Clone)]
pub struct Skirmish {
    pub bodies: Vec<Body>,
    pub inventories: Vec<Inventory>,
    /// By player, for their team. Walking drains it and standing restores it, on each tick.
    pub staminas: Vec<u16>,
    pub events: Events,
    walkers: Vec<Walker>,
    rng: fastrand::Rng,
    tick: usize,
}

pub fn pawn(player: usize) -> usize {
    2 * player
}

/// The pawn's child. It goes where the pawn does, and must never be seen a tick apart from it.
pub fn weapon(player: usize) -> usize {
    2 * player + 1
}

/// The player whose pawn or weapon a body is. That player's team sees it from anywhere.
pub fn owner(index: usize) -> Option<usize> {
    (index < PLAYERS_BODIES).then_some(index / 2)
}

/// The pawn that carries a weapon.
pub fn parent(index: usize) -> Option<usize> {
    owner(index).map(pawn).filter(|&pawn| pawn != index)
}

pub fn team(player: usize) -> u32 {
    player as u32 % 2
}

fn is_ally(player: usize, index: usize) -> bool {
    owner(index).is_some_and(|it| team(it) == team(player))
}

impl Skirmish {
    pub fn new() -> Self {
        let mut rng = fastrand::Rng::with_seed(3);
        let mut bodies: Vec<Body> = (0..ENTITIES).map(|_| random_body(&mut rng)).collect();
        (0..PLAYERS).for_each(|player| bodies[weapon(player)] = bodies[pawn(player)]);
        let others = ENTITIES - PLAYERS_BODIES;
        let creatures = (0..CREATURES).map(|it| PLAYERS_BODIES + it * others / CREATURES);
        let walker = |index| Walker { index, heading: rng.f32() * TAU, ..Walker::default() };
        let walkers = (0..PLAYERS).map(pawn).chain(creatures).map(walker).collect();
        let inventories = (0..PLAYERS).map(|_| std::array::from_fn(|_| rng.u16(..500))).collect();
        let staminas = vec![FULL_STAMINA / 2; PLAYERS];
        Self { bodies, inventories, staminas, events: Events::default(), walkers, rng, tick: 0 }
    }

    pub fn advance(&mut self) {
        let Self { bodies, inventories, staminas, walkers, rng, tick, .. } = self;
        let mut events = Events::default();
        let replaced_by = |tick| tick * REPLACED_PER_SECOND / RATE_HZ as usize;
        for _ in replaced_by(*tick)..replaced_by(*tick + 1) {
            let index = rng.usize(PLAYERS_BODIES..ENTITIES);
            bodies[index] = random_body(rng);
            events.replaced.push(index);
        }
        for walker in walkers.iter_mut() {
            let has_moved = walker.step(&mut bodies[walker.index], rng);
            if let Some(stamina) = owner(walker.index).map(|player| &mut staminas[player]) {
                let change = if has_moved { -1 } else { 4 };
                *stamina = stamina.saturating_add_signed(change).min(FULL_STAMINA);
            }
            if has_moved {
                events.moved.push(walker.index);
                if let Some(weapon) = owner(walker.index).map(weapon) {
                    bodies[weapon] = Body { health: bodies[weapon].health, ..bodies[walker.index] };
                    events.moved.push(weapon);
                }
            }
        }
        let hurt = walkers[rng.usize(..walkers.len())].index;
        bodies[hurt].health = rng.u16(1..=100);
        events.hurt.push(hurt);
        let looter = rng.usize(..PLAYERS);
        inventories[looter][rng.usize(..INVENTORY_SLOTS)] = rng.u16(..500);
        events.looted.push(looter);
        (self.events, self.tick) = (events, self.tick + 1);
    }

    /// For a library that has no views of its own.
    #[cfg(any(test, feature = "replicon"))]
    pub fn sees(&self, player: usize, index: usize, saw: bool) -> bool {
        let distance =
            super::distance(self.bodies[index].position, self.bodies[pawn(player)].position);
        is_ally(player, index) || distance <= if saw { OUTER_RADIUS } else { VIEW_RADIUS }
    }

    /// Checks what a player's client holds, and gives the number of entities.
    ///
    /// `seen` gives its copy of a body.
    pub fn check(&self, player: usize, seen: impl Fn(usize) -> Option<Seen>) -> Result<usize> {
        let eyes = self.bodies[pawn(player)].position;
        let check = |(index, body): (usize, &Body)| {
            let distance = super::distance(body.position, eyes);
            let is_ally = is_ally(player, index);
            let Some(Seen { body: copy, inventory, stamina, is_carried }) = seen(index) else {
                ensure!(!is_ally && distance > VIEW_RADIUS - 0.02, "it is missing");
                return Ok(0);
            };
            ensure!(is_ally || distance < OUTER_RADIUS + 0.02, "it is out of view");
            let private = (index == pawn(player)).then(|| self.inventories[player]);
            ensure!(inventory == private, "the inventory is {inventory:?}, not {private:?}");
            let is_pawn = is_ally && parent(index).is_none();
            let shared = owner(index).filter(|_| is_pawn).map(|it| self.staminas[it]);
            ensure!(stamina == shared, "the stamina is {stamina:?}, not {shared:?}");
            ensure!(is_carried == parent(index).is_some(), "it has the wrong parent");
            body.check(&copy).map(|()| 1)
        };
        let bodies = self.bodies.iter().enumerate();
        bodies.map(|it| check(it).with_context(|| format!("entity {}", it.0))).sum()
    }
}

fn random_body(rng: &mut fastrand::Rng) -> Body {
    Body {
        position: [(rng.f32() - 0.5) * WIDTH, rng.f32() * 4.0, (rng.f32() - 0.5) * WIDTH],
        rotation: facing(rng.f32() * TAU),
        health: 100,
    }
}

fn facing(heading: f32) -> [f32; 4] {
    let (sine, cosine) = (-heading / 2.0).sin_cos();
    [0.0, sine, 0.0, cosine]
}

/// Every quarter of a second to two seconds, it chooses anew to stand, go straight or turn.
#[derive(Clone, Default)]
struct Walker {
    index: usize,
    heading: f32,
    metres_per_tick: f32,
    radians_per_tick: f32,
    ticks_left: u32,
}

impl Walker {
    /// Whether it moved.
    fn step(&mut self, body: &mut Body, rng: &mut fastrand::Rng) -> bool {
        if self.ticks_left == 0 {
            let (speed, turn) = match rng.u8(..5) {
                0 => (0.0, 0.0),
                1 | 2 => (2.0 + 6.0 * rng.f32(), 0.0),
                _ => (2.0 + 6.0 * rng.f32(), (rng.f32() - 0.5) * TAU),
            };
            self.metres_per_tick = speed / RATE_HZ as f32;
            self.radians_per_tick = turn / RATE_HZ as f32;
            self.ticks_left = rng.u32(15..=120);
        }
        self.ticks_left -= 1;
        if self.metres_per_tick == 0.0 {
            return false;
        }
        let [x, y, z] = body.position;
        self.heading = match x.abs().max(z.abs()) > WIDTH / 2.0 {
            true => z.atan2(x) + PI,
            false => (self.heading + self.radians_per_tick) % TAU,
        };
        let (sine, cosine) = self.heading.sin_cos();
        body.position = [x + self.metres_per_tick * cosine, y, z + self.metres_per_tick * sine];
        body.rotation = facing(self.heading);
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What a client should hold, with its view out to `radius`.
    fn copy(world: &Skirmish, player: usize, radius: f32) -> Vec<Option<Seen>> {
        let eyes = world.bodies[pawn(player)].position;
        let copy = |(index, body): (usize, &Body)| {
            let is_ally = owner(index).map(team) == Some(team(player));
            let is_seen = is_ally || crate::worlds::distance(body.position, eyes) <= radius;
            is_seen.then(|| Seen {
                body: *body,
                inventory: (index == pawn(player)).then(|| world.inventories[player]),
                stamina: (is_ally && index % 2 == 0).then(|| world.staminas[index / 2]),
                is_carried: index < PLAYERS_BODIES && index % 2 == 1,
            })
        };
        world.bodies.iter().enumerate().map(copy).collect()
    }

    #[test]
    fn a_fifth_moves_a_hundredth_is_replaced_each_second_and_a_view_holds_about_500() {
        let (mut world, mut moved, mut replaced) = (Skirmish::new(), 0, 0);
        let mut seen = vec![false; PLAYERS * ENTITIES];
        for tick in 0..240 {
            world.advance();
            moved += world.events.moved.len();
            replaced += world.events.replaced.len();
            if tick % 20 == 0 {
                for (pair, seen) in seen.iter_mut().enumerate() {
                    *seen = world.sees(pair / ENTITIES, pair % ENTITIES, *seen);
                }
            }
        }
        assert!((950..1050).contains(&(moved / 240)), "{}", moved / 240);
        assert_eq!(replaced, 4 * 50);
        let mean = seen.iter().filter(|&&seen| seen).count() / PLAYERS;
        assert!((475..525).contains(&mean), "{mean}");
    }

    #[test]
    fn a_client_that_sees_too_much_or_too_little_fails_the_check() {
        let world = Skirmish::new();
        let passes = |copy: Vec<_>| world.check(0, |index| copy[index]).is_ok();
        assert!(passes(copy(&world, 0, VIEW_RADIUS)));
        assert!(!passes(copy(&world, 0, VIEW_RADIUS * 0.9)));
        assert!(!passes(copy(&world, 0, OUTER_RADIUS * 1.1)));
        let fails_with = |index: usize, change: &dyn Fn(&mut Seen)| {
            let mut changed = copy(&world, 0, VIEW_RADIUS);
            change(changed[index].as_mut().unwrap());
            !passes(changed)
        };
        let near = copy(&world, 0, VIEW_RADIUS);
        let enemy = (1..PLAYERS).step_by(2).map(pawn).find(|&it| near[it].is_some()).unwrap();
        assert!(fails_with(pawn(2), &|it| it.inventory = Some(world.inventories[2])));
        assert!(fails_with(enemy, &|it| it.stamina = Some(FULL_STAMINA / 2)));
        assert!(fails_with(pawn(2), &|it| it.stamina = None));
        assert!(fails_with(weapon(2), &|it| it.is_carried = false));
    }
}
