use rail::railway::*;
use tickwire::mirror::{MirrorError, MirrorOptions, MirrorServer, Store};
use tickwire_save::SaveFile;

/// Its server was killed, so its edits are replayed.
const FIRST_RELEASE: &[u8] = include_bytes!("../fixtures/version-1.save");

#[test]
fn a_save_of_the_first_release_opens_whole() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("town.save");
    std::fs::write(&path, FIRST_RELEASE).unwrap();
    assert!(SaveFile::new(&path).load().unwrap().unwrap().edits.len() >= 5);
    for _reopened in 0..2 {
        let (save, options) = (SaveFile::new(&path), MirrorOptions::default());
        let mirror = MirrorServer::open::<MirrorError>(Railway::default(), save, options, |_| {
            panic!("the save was taken for empty")
        });
        let mirror = mirror.unwrap();
        let world = mirror.world();
        let counts = (world.count::<Track>(), world.count::<Passenger>());
        assert_eq!((now_s(world), world.speed_percent(), counts), (18_925, 0, (147, 1931)));
        assert_eq!(world.global::<Treasury>().unwrap().funds_cents, 798_139_375);
        let signals = world.iter::<Track>().map(|(_, track)| track.signal.clone());
        let no_way = Signal::NoWay { having: vec!["Red".into()], lacking: vec!["Blue".into()] };
        assert_eq!(
            Vec::from_iter(signals.filter(|it| *it != Signal::Block)),
            [no_way, Signal::None]
        );
        assert!(world.iter::<Train>().any(|(_, train)| train.tags == ["Ost", "night"]));
    }
}
