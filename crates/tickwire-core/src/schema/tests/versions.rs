use std::collections::BTreeMap;

use fastrand::Rng;

use super::sample::Everything;
use super::*;
use crate::Schema;
use crate::schema::{Field, LayoutProjection, Projection};

/// The server's layout goes through its bytes, as it does on the way to a client.
fn project<Server: Replicate, Local: Replicate>() -> Result<LayoutProjection, String> {
    let sent = Schema::builder().message::<Server>().build().unwrap().to_bytes();
    let received = Schema::from_bytes(&sent).unwrap();
    let server = &received.messages()[0];
    let local = Layout::named::<Local>("Unit").unwrap();
    LayoutProjection::new(server, &local).map_err(|conflict| conflict.to_string())
}

fn client_reads<Server: Replicate, Local: Replicate>(value: &Server) -> Local {
    project::<Server, Local>().unwrap().read(&words(value), &|_| true)
}

fn server_reads<Server: Replicate, Local: Replicate>(value: &Local) -> Result<Server, String> {
    let mut words = Vec::new();
    project::<Server, Local>()?.write(value, &mut words).map_err(|error| error.to_string())?;
    Ok(layout::<Server>().read(&words, &|_| true))
}

#[derive(Replicate, Debug, PartialEq)]
struct Old {
    name: String,
    #[replicate(default = 7)]
    mana: u8,
    #[replicate(step = 0.001)]
    x: f32,
    hp: u16,
}

#[derive(Replicate, Debug, PartialEq)]
struct New {
    #[replicate(rename = "hp")]
    health: u8,
    #[replicate(step = 0.5, default = 2.5)]
    speed: f32,
    #[replicate(step = 0.5)]
    x: f64,
    #[replicate(quaternion)]
    rotation: [f32; 4],
    name: String,
}

fn new(health: u8, x: f64) -> New {
    New { health, speed: 2.5, x, rotation: [0.0, 0.0, 0.0, 1.0], name: "a name of 2 words".into() }
}

#[test]
fn fields_match_by_name_and_a_missing_one_takes_its_default() {
    let old = Old { name: new(0, 0.0).name, mana: 7, x: 1.0, hp: 90 };
    assert_eq!(client_reads::<Old, New>(&old), new(90, 1.0));
    assert_eq!(server_reads(&New { speed: 9.0, ..new(90, 1.0) }), Ok(old));
}

#[test]
fn the_servers_precision_holds_both_ways_and_a_narrower_integer_clamps() {
    let old = Old { name: new(0, 0.0).name, mana: 7, x: 1.234, hp: 300 };
    assert_eq!(client_reads::<Old, New>(&old), new(255, 1.234));
    assert_eq!(server_reads::<Old, New>(&new(1, 1.2341)).unwrap().x, 1.234);
}

#[test]
fn a_save_gives_the_words_of_the_newer_type() {
    let (old, mut converted) = (Old { name: new(0, 0.0).name, mana: 1, x: 1.4, hp: 9 }, Vec::new());
    project::<Old, New>().unwrap().to_local_words(&words(&old), &mut converted);
    assert_eq!(converted, words(&new(9, 1.5)));
}

#[test]
fn versions_mix_inside_lists_maps_options_and_arrays() {
    let old = || Old { name: new(0, 0.0).name, mana: 7, x: 2.0, hp: 5 };
    let server = (vec![Some(old()), None], BTreeMap::from([(1_u8, old())]), [1_u8, 2, 3], [4_u8]);
    let local =
        (vec![Some(new(5, 2.0)), None], BTreeMap::from([(1_i64, new(5, 2.0))]), [1_u8], [4_u8, 0]);
    assert_eq!(server_reads(&local), Ok((server.0, server.1, [1_u8, 0, 0], server.3)));
    let server = (vec![Some(old()), None], BTreeMap::from([(1_u8, old())]), [1_u8, 2, 3], [4_u8]);
    assert_eq!(local, client_reads(&server));
}

#[test]
fn every_kind_of_field_survives_a_projection() {
    let mut rng = Rng::with_seed(1);
    assert!(project::<Everything, Everything>().unwrap().is_identity());
    for _ in 0..50 {
        let value = arrives(&Everything::random(&mut rng));
        let local: (Everything,) = client_reads(&(value.clone(), 1_u8));
        assert_eq!(local.0, value);
        assert_eq!(server_reads(&local), Ok((value, 0_u8)));
    }
}

#[test]
fn a_struct_can_give_every_field_its_default() {
    #[derive(Replicate, Debug, PartialEq)]
    #[replicate(default)]
    struct Rules {
        hp: u16,
        title: String,
        #[replicate(skip)]
        cache: u8,
    }
    impl Default for Rules {
        fn default() -> Self {
            Self { hp: 1, title: "duel".into(), cache: 4 }
        }
    }
    assert_eq!(client_reads::<New, Rules>(&new(8, 0.0)), Rules { hp: 8, ..Rules::default() });
}

#[test]
fn a_newtype_can_grow_into_a_struct() {
    #[derive(Replicate, Debug, PartialEq)]
    struct Health {
        max: u8,
        value: u8,
    }
    assert_eq!(client_reads::<u8, Health>(&5), Health { max: 0, value: 5 });
    assert_eq!(client_reads::<Health, u8>(&Health { max: 9, value: 5 }), 5);
}

#[test]
fn a_real_conflict_names_the_field() {
    newtype!(Degrees(f32), wrap = 360, step = 1);
    newtype!(Turns(f32), wrap = 1, bits = 8);
    #[derive(Replicate)]
    struct Floating {
        hp: f32,
    }
    assert_eq!(
        project::<(Vec<Old>,), (Vec<Floating>,)>().unwrap_err(),
        "`Unit.0.hp` is an integer on the server and a float here \
         (give the changed field a new name)"
    );
    let conflict = project::<Degrees, Turns>().unwrap_err();
    assert!(conflict.contains("wraps at 360 on the server and an angle that wraps at 1 here"));
}

#[derive(Replicate, Debug, PartialEq)]
enum Weapons {
    Bow(u8),
    Laser,
    Fist,
}

#[derive(Replicate, Debug, PartialEq)]
enum Strict {
    Fist,
    Bow(u16),
}

#[derive(Replicate, Debug, PartialEq)]
enum Lenient {
    Bow(u16),
    #[replicate(default)]
    Fist,
}

#[test]
fn an_unknown_variant_is_never_taken_for_another_unless_the_enum_says_so() {
    assert!(project::<Weapons, Strict>().unwrap_err().contains("variant `Laser` on the server"));
    let read: [Lenient; 2] = client_reads(&[Weapons::Laser, Weapons::Bow(3)]);
    assert_eq!(read, [Lenient::Fist, Lenient::Bow(3)]);
    assert_eq!(server_reads(&Weapons::Bow(3)), Ok(Strict::Bow(3)));
    assert_eq!(server_reads(&Weapons::Laser), Ok(Lenient::Fist));
    let refused = server_reads::<Strict, _>(&Weapons::Laser).unwrap_err();
    assert_eq!(refused, "`Strict.value` holds a variant that the server lacks");
}

#[test]
fn a_send_past_the_servers_limit_is_refused_and_a_read_past_ours_is_cut() {
    newtype!(Short(String), max_len = 4);
    newtype!(Few(Vec<u16>), max_len = 2);
    let refused = server_reads::<Short, _>(&"too long".to_owned()).unwrap_err();
    assert!(refused.contains("length of 8; the limit is 4"), "{refused}");
    assert!(server_reads::<Few, _>(&vec![1_u16; 3]).is_err());
    let read: (Short, Few) = client_reads(&("abc語".to_owned(), vec![1_u16, 2, 3]));
    assert_eq!(read, (Short("abc".into()), Few(vec![1, 2])));
}

#[test]
fn a_client_uses_the_servers_ids_for_the_types_that_both_have() {
    let server = Schema::builder()
        .component::<Weapons>()
        .dynamic_component("Old", [Field::integer("hp")])
        .message::<Strict>()
        .message::<String>();
    let server = Schema::from_bytes(&server.build().unwrap().to_bytes()).unwrap();
    let local = Schema::builder().component::<Old>().component::<New>().message::<String>();
    let projection = Projection::new(&server, &local.build().unwrap()).unwrap();
    let (id, old) = projection.component::<Old>().unwrap();
    assert_eq!((id.index(), old.read::<Old>(&[12], &|_| true).hp), (1, 12));
    assert_eq!(projection.message::<String>().unwrap().0.index(), 1);
    assert!(projection.component::<New>().is_none() && projection.component::<Weapons>().is_none());
}
