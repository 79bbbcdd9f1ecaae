//! Other servers and other programs that want a save's path.

use std::fs;
use std::io::ErrorKind;

use tempfile::tempdir;
use tickwire_core::mirror::{MirrorEvent, Store};
use tickwire_save::SaveFile;

use crate::tally::Game;

#[test]
fn a_save_in_use_is_not_even_read_by_a_second_server() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("town.save");
    let mut first = Game::open(&path, 10).unwrap();
    let error = SaveFile::new(&path).load().unwrap_err().to_string();
    assert!(error.contains("town.save") && error.contains("another server has it"), "{error}");
    first.edit("still mine").unwrap();
    drop(first);
    assert_eq!(Game::open(&path, 10).unwrap().totals().edits, 1);
}

#[test]
fn the_lock_is_held_from_reading_until_the_first_write() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("town.save");
    drop(Game::open(&path, 10).unwrap());
    let mut starting = SaveFile::new(&path);
    starting.load().unwrap();
    assert!(Game::open(&path, 10).is_err());
    assert!(matches!(redb::Database::open(&path), Err(redb::DatabaseError::DatabaseAlreadyOpen)));
}

#[test]
fn of_two_servers_that_both_found_no_save_only_one_makes_it() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("town.save");
    let (mut first, mut second) = (SaveFile::new(&path), SaveFile::new(&path));
    assert_eq!((first.load().unwrap(), second.load().unwrap()), (None, None));
    first.replace(b"first").unwrap();
    assert_eq!(second.replace(b"second").unwrap_err().kind(), ErrorKind::ResourceBusy);
    drop(first);
    assert!(second.replace(b"second").is_err());
    assert_eq!(SaveFile::new(&path).load().unwrap().unwrap().checkpoint, b"first");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn a_save_that_is_removed_is_written_again_whole_and_locked() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("town.save");
    let mut game = Game::open(&path, 100).unwrap();
    game.edit("before").unwrap();
    fs::remove_file(&path).unwrap();
    game.edit("after").unwrap();
    assert!(Game::open(&path, 100).is_err());
    let totals = game.totals().clone();
    drop(game);
    assert_eq!(Game::open(&path, 100).unwrap().totals(), &totals);
}

#[cfg(unix)]
#[test]
fn without_its_folder_a_save_refuses_edits_until_that_is_back() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("town.save");
    let mut game = Game::open(&path, 100).unwrap();
    game.edit("before").unwrap();
    fs::remove_dir_all(folder.path()).unwrap();
    assert!(game.edit("refused").unwrap_err().contains("town.save: the save cannot be written"));
    fs::create_dir(folder.path()).unwrap();
    game.mirror.save().unwrap();
    drop(game);
    assert_eq!(Game::open(&path, 100).unwrap().totals().last_note, "before");
}

#[cfg(unix)]
#[test]
fn a_file_put_in_a_saves_place_is_left_alone_and_the_save_is_rescued() {
    for is_copied_over in [false, true] {
        let folder = tempdir().unwrap();
        let path = folder.path().join("town.save");
        let mut game = Game::open(&path, 100).unwrap();
        let backup = fs::read(&path).unwrap();
        game.edit("acknowledged").unwrap();
        if !is_copied_over {
            fs::remove_file(&path).unwrap();
        }
        fs::write(&path, &backup).unwrap();
        let error = game.edit("refused").unwrap_err();
        assert!(error.contains("another file has taken its place"), "{error}");
        let Some(MirrorEvent::Refused(_, refusal)) = game.mirror.poll_event() else { panic!() };
        assert!(refusal.reason().ends_with("(another file has taken the save's place)"));
        assert!(game.mirror.save().is_err());
        drop(game);
        assert!(fs::read(&path).unwrap() == backup);
        let rescued = Game::open(error.split(" is in ").last().unwrap().as_ref(), 100).unwrap();
        assert_eq!((rescued.totals().edits, &*rescued.totals().last_note), (1, "acknowledged"));
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    }
}

#[cfg(unix)]
#[test]
fn a_save_behind_a_link_is_made_where_the_link_leads() {
    let folder = tempdir().unwrap();
    let link = folder.path().join("current.save");
    std::os::unix::fs::symlink("town.save", &link).unwrap();
    Game::open(&link, 100).unwrap().edit("one").unwrap();
    assert_eq!(Game::open(&folder.path().join("town.save"), 100).unwrap().totals().edits, 1);
}
