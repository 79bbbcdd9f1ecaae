//! Whole matches on a virtual clock: a seed picks the schema, world, players and faults, then the
//! links heal and every client must agree with the server. `docs/testing.md` says how to run more.

mod drawing;
mod faults;
mod interest;
mod leaks;
mod messages;
mod mirror;
mod players;
mod prediction;
mod references;
mod relay;
mod run;
#[path = "../seeds/mod.rs"]
mod seeds;
mod world;

use std::sync::Mutex;

use self::run::{Module, Run};

/// Every part of the game that a run plays. `players` and `faults` come late, so that the others
/// have read a client before it is paused or crashes. `relay` needs the tick as it will be sent.
fn modules() -> Vec<Box<dyn Module>> {
    vec![
        Box::new(world::World::default()),
        Box::new(messages::Messages::default()),
        Box::new(references::References::default()),
        Box::new(drawing::Drawing::default()),
        Box::new(prediction::Prediction::default()),
        Box::new(mirror::Mirror::default()),
        Box::new(players::Players::default()),
        Box::new(faults::Faults::default()),
        Box::new(relay::Relay::default()),
    ]
}

fn play(seed: u64) -> Result<u64, String> {
    let outcome = std::panic::catch_unwind(|| Run::play(seed, modules()));
    outcome.unwrap_or_else(|_| Err("it panicked, as printed above".into()))
}

#[test]
fn every_client_agrees_with_the_server_once_the_links_heal() {
    let (all, failures) = (seeds::seeds(16), Mutex::new(Vec::new()));
    let left = Mutex::new(all.clone());
    let next = || left.lock().unwrap().next().filter(|_| failures.lock().unwrap().is_empty());
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                while let Some(seed) = next() {
                    if let Err(cause) = play(seed) {
                        failures.lock().unwrap().push(format!(
                            "seed {seed}: {cause}\n  replay: TICKWIRE_SEEDS={seed} cargo test -p tickwire-core --test whole_system"
                        ));
                    }
                }
            });
        }
    });
    let failures = failures.into_inner().unwrap();
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
    println!("seeds {all:?} passed");
}

#[test]
fn a_seed_replays_exactly() {
    assert_eq!(play(1), play(1));
    assert_ne!(play(1), play(2));
}
