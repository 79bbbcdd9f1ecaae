//! A small simulation with ripples: shops make parcels, and pass them round a ring.

use tickwire_core::mirror::{Changed, Classes, Conflict, EditRefusal, ObjectId, Simulation, World};
use tickwire_core::{PlayerId, Replicate};

#[derive(Clone, Debug, Default, PartialEq, Replicate)]
pub struct Shop {
    pub next: ObjectId,
    pub weight: u32,
    pub takings: u64,
    pub sign: u32,
}

#[derive(Clone, Debug, PartialEq, Replicate)]
pub struct Parcel {
    pub weight: u32,
    pub hops_left: u8,
}

/// Nothing reads or changes it.
#[derive(Clone, Debug, PartialEq, Replicate)]
pub struct Rock {
    pub height: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Replicate)]
pub struct Weather {
    pub degrees: u64,
}

#[derive(Clone, Debug, PartialEq, Replicate)]
pub struct Purse {
    pub coins: u32,
}

#[derive(Clone, Debug, PartialEq, Replicate)]
pub enum Edit {
    /// Places this many rocks, and then pays a coin for each.
    Build(u32),
    Paint(ObjectId, u32),
    Speed(u32),
}

pub const COINS: u32 = 1000;

#[derive(Default)]
pub struct Town {
    /// Anything but zero makes this end's weather differ.
    pub warming: u64,
    pub first_writer_wins: bool,
    pub banned: Option<PlayerId>,
    pub shop_cache_drops: u32,
    pub permitted: Vec<Edit>,
}

pub fn town(shops: usize, rocks: usize) -> World {
    let mut world = World::new::<Town>(5).unwrap();
    world.set_global(Purse { coins: COINS });
    world.set_global(Weather::default());
    let ids: Vec<_> =
        (0..shops).map(|_| world.spawn(Shop { weight: 1, ..Shop::default() })).collect();
    for (index, &id) in ids.iter().enumerate() {
        world.get_mut::<Shop>(id).unwrap().next = ids[(index + 1) % shops];
    }
    for index in 0..rocks {
        world.spawn(Rock { height: index as f64 / 3.0 });
    }
    world
}

pub fn first<T: Replicate>(world: &World) -> ObjectId {
    world.iter::<T>().next().unwrap().0
}

fn pass_on(world: &mut World, id: ObjectId, next: ObjectId) -> Option<()> {
    let parcels: Vec<_> = world.members::<Parcel>(id).map(|(id, _)| id).collect();
    world.note_influence(id, next);
    for parcel_id in parcels {
        let parcel = world.get_mut::<Parcel>(parcel_id)?;
        parcel.hops_left = parcel.hops_left.saturating_sub(1);
        let Parcel { weight, hops_left } = *parcel;
        world.get_mut::<Shop>(next)?.takings += u64::from(weight);
        if hops_left == 0 {
            world.despawn(parcel_id);
        } else {
            world.set_group(parcel_id, next);
        }
    }
    Some(())
}

impl Simulation for Town {
    type Edit = Edit;

    fn classes(classes: Classes) -> Classes {
        classes
            .class::<Shop>()
            .class::<Parcel>()
            .class::<Rock>()
            .class::<Weather>()
            .class::<Purse>()
    }

    fn step(&mut self, world: &mut World) {
        let degrees = world.random().below(40);
        if let Some(weather) = world.global_mut::<Weather>() {
            weather.degrees = u64::from(degrees) + self.warming;
        }
        let shops: Vec<_> = world.iter::<Shop>().map(|(id, shop)| (id, shop.clone())).collect();
        for (id, Shop { next, weight, .. }) in shops {
            let mut random = world.random_for(id);
            if random.chance(1, 3) {
                world.spawn_in(id, Parcel { weight, hops_left: 3 });
            }
            if random.chance(1, 6) {
                pass_on(world, id, next);
            }
        }
    }

    fn apply(
        &mut self,
        world: &mut World,
        edit: &Edit,
        _: Option<PlayerId>,
    ) -> Result<(), EditRefusal> {
        match *edit {
            Edit::Build(count) => {
                for _ in 0..count.min(2 * COINS) {
                    world.spawn(Rock { height: 0.1 });
                }
                let purse = world.global_mut::<Purse>().ok_or("no purse")?;
                purse.coins = purse.coins.checked_sub(count).ok_or("too dear")?;
            }
            Edit::Paint(id, sign) => world.get_mut::<Shop>(id).ok_or("no such shop")?.sign = sign,
            Edit::Speed(percent) => world.set_speed_percent(percent),
        }
        Ok(())
    }

    fn permit(&mut self, edit: &Edit, author: PlayerId) -> Result<(), EditRefusal> {
        self.permitted.push(edit.clone());
        if self.banned == Some(author) { Err("banned".into()) } else { Ok(()) }
    }

    fn resolve(&mut self, _: &Edit, _: &Conflict) -> Result<(), EditRefusal> {
        if self.first_writer_wins { Err("taken".into()) } else { Ok(()) }
    }

    fn drop_caches(&mut self, changed: &Changed) {
        self.shop_cache_drops += u32::from(changed.includes::<Shop>());
    }
}
