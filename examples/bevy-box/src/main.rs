//! A playing host and a guest on a bad link push one box, with no window and on a virtual clock.

mod game;

use std::time::Duration;

use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use tickwire_bevy::prelude::*;

use self::game::{Body, Push};

const FRAMES_PER_SECOND: u32 = 60;
const LINK: &str = "rtt=100ms,jitter=10ms,loss=2%";

struct Match {
    host: App,
    guest: App,
}

impl Match {
    fn start() -> Result<Self> {
        let (mut host, mut guest) = (new_app(), new_app());
        let schema = host.world().resource::<Protocol>().schema()?;
        let server = Server::builder(schema.clone()).tick_rate(FRAMES_PER_SECOND);
        let mut server = server.relay_inputs(true).build()?;
        let client = Client::builder(schema);
        host.insert_resource(NetClient::new(server.connect_local(client.clone())?));
        // Over a network, the server listens on a `QuicServer`, and this connects a `QuicClient`.
        guest.insert_resource(NetClient::new(
            server.connect_local(client.link_simulation(LINK.parse()?))?,
        ));
        host.insert_resource(NetServer::new(server));
        let mut both = Self { host, guest };
        both.play(2.0, Vec2::ZERO, Vec2::ZERO);
        Ok(both)
    }

    fn play(&mut self, seconds: f32, host_push: Vec2, guest_push: Vec2) {
        for _ in 0..(seconds * FRAMES_PER_SECOND as f32) as u32 {
            for (app, push) in [(&mut self.host, host_push), (&mut self.guest, guest_push)] {
                app.insert_resource(LocalInput(Push(push))).update();
            }
        }
    }

    fn rollbacks(&self) -> u64 {
        self.guest.world().resource::<NetClient>().rollbacks().count()
    }

    /// Where the host and the guest draw the box.
    fn boxes(&mut self) -> [Vec3; 2] {
        [&mut self.host, &mut self.guest].map(|app| {
            let mut bodies = app.world_mut().query::<(&Body, &Transform)>();
            let found = bodies.iter(app.world()).find(|(body, _)| **body == Body::Box);
            found.map_or(Vec3::NAN, |(_, transform)| transform.translation)
        })
    }
}

fn new_app() -> App {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, TransformPlugin, game::plugin));
    app.insert_resource(TimeUpdateStrategy::ManualDuration(
        Duration::from_secs(1) / FRAMES_PER_SECOND,
    ));
    app.finish();
    app.cleanup();
    app
}

fn main() -> Result {
    let mut both = Match::start()?;
    for (doing, push) in [("pushing", Vec2::X); 4].into_iter().chain([("resting", Vec2::ZERO); 4]) {
        both.play(0.5, push, push);
        let [host, guest] = both.boxes();
        println!(
            "{doing}: the box is at {:.3} m for the host, {:.3} m for the guest",
            host.x, guest.x
        );
    }
    println!("the guest rolled back {} times", both.rollbacks());
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Gives where the box comes to rest, on which both must agree.
    fn rest(both: &mut Match) -> f32 {
        both.play(2.5, Vec2::ZERO, Vec2::ZERO);
        let [host, guest] = both.boxes();
        assert!(host.distance(guest) < 0.01, "the host has it at {host}, the guest at {guest}");
        host.x
    }

    #[test]
    fn two_push_the_box_further_than_either_alone() {
        let [host, guest, together] =
            [(Vec2::X, Vec2::ZERO), (Vec2::ZERO, Vec2::X), (Vec2::X, Vec2::X)].map(
                |(host_push, guest_push)| {
                    let mut both = Match::start().unwrap();
                    both.play(1.0, host_push, guest_push);
                    rest(&mut both)
                },
            );
        assert!(host > 0.2 && guest > 0.2, "alone they moved it {host} and {guest} m");
        assert!(together > 1.3 * host.max(guest), "{together} m against {host} and {guest}");
    }

    #[test]
    fn steady_pushing_rolls_back_on_at_most_a_twentieth_of_ticks() {
        let askew = Vec2::new(0.9, 0.07);
        for (host_push, guest_push) in
            [(Vec2::X, Vec2::X), (Vec2::X * 0.7, askew), (askew, Vec2::ZERO)]
        {
            let mut both = Match::start().unwrap();
            let before = both.rollbacks();
            both.play(5.0, host_push, guest_push);
            let rollbacks = both.rollbacks() - before;
            assert!(rollbacks <= 15, "{rollbacks} rollbacks in 300 ticks");
            assert!(rest(&mut both) > 0.5);
        }
    }

    #[test]
    fn the_guest_sees_the_box_move_before_the_host_has_the_push() {
        let mut both = Match::start().unwrap();
        let first_move = (0..120).find_map(|_| {
            both.play(0.02, Vec2::ZERO, Vec2::X);
            Some(both.boxes()).filter(|boxes| boxes.iter().any(|it| it.x > 0.01))
        });
        let [host, guest] = first_move.expect("the box never moved");
        assert!(host.x == 0.0 && guest.x > 0.01, "{host} for the host, {guest} for the guest");
    }
}
