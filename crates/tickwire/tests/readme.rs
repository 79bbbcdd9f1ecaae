//! The README's server and client, compiled and run.
#![cfg(feature = "quic")]

mod listing {
    include!("readme_listing.in");

    #[test]
    fn the_client_sees_the_ball_move() {
        main().unwrap();
    }
}

#[test]
fn the_readme_shows_this_listing() {
    let readme =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/", env!("CARGO_PKG_README")));
    let listing = include_str!("readme_listing.in").replace('\r', "");
    assert!(readme.unwrap().replace('\r', "").contains(&listing));
}
