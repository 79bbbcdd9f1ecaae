use std::fs;
use std::path::Path;

use tempfile::tempdir;

use crate::tally::Game;

const NOTES: [&str; 5] = ["one", "two", "three", "four", "a note to be found in the file"];

/// Leaves a checkpoint and two edits after it.
fn write_save(path: &Path) -> Game {
    let mut game = Game::open(path, 10).unwrap();
    NOTES.iter().for_each(|note| game.edit(note).unwrap());
    game
}

#[test]
fn a_save_of_the_first_format_still_opens() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("old.save");
    fs::write(&path, include_bytes!("../fixtures/version-1.save")).unwrap();
    let (old, new) = (Game::open(&path, 10).unwrap(), write_save(&folder.path().join("new.save")));
    assert_eq!((old.totals().edits, &*old.totals().last_note), (5, NOTES[4]));
    assert_eq!(old.mirror.world().first_difference(new.mirror.world()), None);
}

#[test]
fn a_file_that_is_not_a_whole_save_is_refused_and_left_alone() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("town.save");
    drop(write_save(&path));
    let whole = fs::read(&path).unwrap();
    for bytes in
        [&[][..], b"Dear diary,", &whole[..100], &whole[..whole.len() / 2], &vec![0; whole.len()]]
    {
        fs::write(&path, bytes).unwrap();
        let error = Game::open(&path, 10).err().unwrap().to_string();
        assert!(error.contains("town.save is damaged or is not a save"), "{error}");
        assert!(fs::read(&path).unwrap() == bytes);
    }
}

#[test]
fn a_flipped_bit_never_loses_an_edit_in_silence() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("town.save");
    let game = write_save(&path);
    // A copy made while the server runs is what a crash leaves.
    let (totals, crashed) = (game.totals().clone(), fs::read(&path).unwrap_or_default());
    drop(game);
    let mut refused = 0;
    for whole in [crashed, fs::read(&path).unwrap()] {
        let used: Vec<usize> = (0..whole.len()).filter(|&at| whole[at] != 0).collect();
        for &at in
            used.iter().step_by(used.len() / 60 + 1).chain(used.get(9..12).unwrap_or_default())
        {
            let mut bytes = whole.clone();
            bytes[at] ^= 1 << (at % 8);
            fs::write(&path, &bytes).unwrap();
            match Game::open(&path, 10) {
                Ok(game) => assert_eq!(game.totals(), &totals, "byte {at}"),
                Err(_) => {
                    refused += 1;
                    assert!(fs::read(&path).unwrap() == bytes, "byte {at}");
                }
            }
        }
    }
    assert!(refused > 5, "only {refused} flips were noticed");
}

#[test]
fn a_missing_folder_is_named() {
    let folder = tempdir().unwrap();
    let error = Game::open(&folder.path().join("nowhere/town.save"), 10).err().unwrap().to_string();
    assert!(error.contains("nowhere") && error.contains("cannot be made"), "{error}");
}
