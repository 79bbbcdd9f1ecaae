//! A railway with no network around it.

use std::collections::BTreeSet;

use rail::alerts::Watch;
use rail::feed::Timetable;
use rail::railway::*;
use tickwire::mirror::{EditRefusal, ObjectId, World};

pub struct Game {
    pub railway: Railway,
    pub world: World,
    pub watch: Watch,
}

impl Game {
    /// The built-in network as it wakes, which is quick to make.
    pub fn new() -> Self {
        Self::on(&Timetable::built_in(), 5 * 3600)
    }

    pub fn on(timetable: &Timetable, start_s: u32) -> Self {
        let mut railway = Railway::default();
        let world = railway.create(timetable, start_s, 1).unwrap();
        Self { railway, world, watch: Watch::default() }
    }

    pub fn edit(&mut self, edit: Edit) -> Result<(), EditRefusal> {
        self.world.run_tick(&mut self.railway, &[edit]).remove(0)
    }

    pub fn run(&mut self, seconds: u32, mut look: impl FnMut(&World)) {
        for _ in 0..seconds {
            self.world.run_tick(&mut self.railway, &[]);
            self.watch.observe(&self.world);
            look(&self.world);
        }
    }

    pub fn station(&self, name: &str) -> ObjectId {
        self.world.iter::<Station>().find(|(_, station)| station.name == name).unwrap().0
    }

    /// The first track on the way from one station to the next.
    pub fn track(&self, from: &str, to: &str) -> ObjectId {
        let goal = position(&self.world, self.station(to)).unwrap();
        let exits =
            self.world.iter::<Track>().filter(|(_, track)| track.from == self.station(from));
        exits
            .min_by_key(|(_, track)| position(&self.world, track.to).unwrap().distance_m(goal))
            .unwrap()
            .0
    }

    pub fn bar(&mut self, track: ObjectId, having: &[&str], lacking: &[&str]) {
        let tags = |tags: &[&str]| tags.iter().map(|&tag| tag.into()).collect();
        self.edit(Edit::SetSignal(
            track,
            Signal::NoWay { having: tags(having), lacking: tags(lacking) },
        ))
        .unwrap();
    }

    /// The first tags of the trains that enter a track.
    pub fn users(&mut self, track: ObjectId, seconds: u32) -> Vec<String> {
        let (mut users, leaving) = (BTreeSet::new(), self.world.get::<Track>(track).unwrap().train);
        self.run(seconds, |world| {
            let train =
                world.get::<Track>(track).unwrap().train.filter(|&train| Some(train) != leaving);
            users.extend(train.map(|train| world.get::<Train>(train).unwrap().tags[0].clone()));
        });
        users.into_iter().collect()
    }

    pub fn fired(&self, rule: &str) -> Vec<String> {
        let fired = self.watch.alerts.log().filter(|alert| alert.rule == rule && !alert.cleared);
        fired.map(|alert| alert.subject.clone()).collect()
    }

    pub fn funds_cents(&self) -> i64 {
        self.world.global::<Treasury>().unwrap().funds_cents
    }
}
