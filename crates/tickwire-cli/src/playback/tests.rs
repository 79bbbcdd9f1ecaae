use fastrand::Rng;
use tickwire::{Server, Time};

use super::player::Player;
use crate::hosting::Game;
use crate::recording::Recording;

/// A recording and its schema, of each version.
const FILES: [[&[u8]; 2]; 2] = [
    [
        include_bytes!("../../tests/fixtures/recording-v1.csv"),
        include_bytes!("../../tests/fixtures/schema-v1.toml"),
    ],
    [
        include_bytes!("../../tests/fixtures/recording-v2.csv"),
        include_bytes!("../../tests/fixtures/schema-v2.toml"),
    ],
];
const PIECES: &str =
    ", ; \" \n \r . - = { [ 0 e e308 e-320 e32767 99999999999999999999 tick x \u{feff} \0 wrap";

fn damage(original: &[u8], rng: &mut Rng) -> Vec<u8> {
    let (mut bytes, pieces) = (original.to_vec(), PIECES.split(' ').collect::<Vec<_>>());
    for _ in 0..rng.usize(..3) {
        let at = rng.usize(..bytes.len());
        let end = (at + rng.usize(..3)).min(bytes.len());
        match rng.u8(..4) {
            0 => bytes[at] = rng.u8(..),
            _ => drop(bytes.splice(at..end, pieces[rng.usize(..pieces.len())].bytes())),
        }
    }
    bytes
}

#[test]
fn a_damaged_file_is_refused_at_the_start_or_plays_to_the_end_unclamped() {
    let folder = tempfile::tempdir().unwrap();
    let (csv, toml) = (folder.path().join("match.csv"), folder.path().join("match.toml"));
    let mut played = 0;
    for seed in 0..600 {
        let mut rng = Rng::with_seed(seed);
        let [recording, schema] = FILES[seed as usize % 2];
        std::fs::write(&csv, damage(recording, &mut rng)).unwrap();
        std::fs::write(&toml, damage(schema, &mut rng)).unwrap();
        let recording = Recording::open(&csv, rng.bool().then_some(&toml), None);
        let Ok(mut player) = recording.and_then(Player::new) else { continue };
        let mut server = Server::builder(player.schema.clone()).build().unwrap();
        for _ in 0..player.length_ticks().unwrap() {
            player.step(&mut server).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
            server.send(Time::ZERO);
        }
        assert_eq!(server.clamped_values(), 0, "seed {seed}");
        played += 1;
    }
    assert!((100..500).contains(&played), "{played}");
}
