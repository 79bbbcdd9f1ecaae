//! A chaotic simulation, in which one float that rounds another way soon moves everything.

use tickwire::mirror::{Classes, EditRefusal, Simulation, World};
use tickwire::{PlayerId, Replicate};

const MAX_MOONS: usize = 40;

#[derive(Replicate, Clone, Copy)]
struct Moon {
    place: [f64; 2],
    velocity: [f32; 2],
}

/// Adds a moon at a random place.
#[derive(Replicate)]
pub struct Launch;

/// Moons that pull on each other, and now and then burst.
pub struct Orbits;

fn pull(on: &Moon, by: &Moon) -> [f32; 2] {
    let [x, y] = [0, 1].map(|axis| (by.place[axis] - on.place[axis]) as f32);
    let distance = (x * x + y * y + 0.5).sqrt();
    [x, y].map(|part| part / (distance * distance * distance))
}

impl Simulation for Orbits {
    type Edit = Launch;

    fn classes(classes: Classes) -> Classes {
        classes.class::<Moon>()
    }

    fn step(&mut self, world: &mut World) {
        let moons: Vec<_> = world.iter::<Moon>().map(|(id, moon)| (id, *moon)).collect();
        for &(id, before) in &moons {
            let bursts = world.random_for(id).chance(1, 500);
            let Some(moon) = world.get_mut::<Moon>(id).filter(|_| !bursts) else {
                world.despawn(id);
                continue;
            };
            for force in moons.iter().map(|(_, other)| pull(&before, other)) {
                moon.velocity = [0, 1].map(|axis| moon.velocity[axis] + force[axis]);
            }
            moon.place = [0, 1].map(|axis| moon.place[axis] + f64::from(moon.velocity[axis]) / 3.0);
        }
    }

    fn apply(
        &mut self,
        world: &mut World,
        _: &Launch,
        _: Option<PlayerId>,
    ) -> Result<(), EditRefusal> {
        if world.count::<Moon>() >= MAX_MOONS {
            return Err("the sky is full".into());
        }
        let mut random = world.random();
        let place = [(); 2].map(|()| f64::from(random.below(1000)) / 70.0);
        world.spawn(Moon { place, velocity: [0.0; 2] });
        Ok(())
    }
}
