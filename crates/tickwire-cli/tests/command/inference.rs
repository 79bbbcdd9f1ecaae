//! Without a schema, one is inferred that loses nothing.

use crate::desk::Desk;
use crate::world;

#[test]
fn each_step_divides_every_value_of_its_column() {
    let mut recording = "tick,entity,x,speed,hp,noise,name\n".to_owned();
    for tick in 0..3000 {
        recording += &format!("{tick},1,{}.5,10,200,0.1,Ann\n", tick);
    }
    recording += "3000,1,0.125,10.02,-100,1000.3000000000000114,Ann\n";
    assert_eq!(
        Desk::with(recording, "").run("schema match.csv"),
        "version = 2\n\n\
         [Position]\nx = { step = 0.125 }\n\n\
         [Motion]\nspeed = { step = 0.02 }\nnoise = { exact = true }\n\n\
         [State]\nhp = {}\n\n\
         [Text]\nname = { type = \"text\" }\n"
    );
}

#[test]
fn every_value_comes_back_as_it_was_written() {
    let recording = "entity,big,\"a, b\",tick,tiny,float\n\
                     1,9007199254740993,0.1,0,0.0000001,0.30000000000000004\n\
                     2,-9223372036854775808,-0.3,0,-0.0000025,123456.78901234567\n";
    assert_eq!(Desk::with(recording, "").seen(""), recording);
}

#[test]
fn the_printed_schema_can_be_saved_and_used() {
    let desk = Desk::with(world::generate(1, 5, 0..40), "");
    let schema = desk.run("schema match.csv");
    assert!(desk.run("measure match.csv").contains(&schema));
    desk.write("match.toml", schema);
    let saved = desk.json("measure match.csv --schema match.toml");
    assert_eq!(saved["ledger"], desk.json("measure match.csv")["ledger"]);
    assert_eq!(
        world::rows(&desk.seen("--schema match.toml")),
        world::rows(&desk.read("match.csv"))
    );
}

#[test]
fn a_column_with_any_name_can_be_saved_in_a_schema() {
    let desk = Desk::with("tick,entity,a.b,it's,c\\d,größe,e\u{7f}f\n1,1,1,2,3,4,5\n", "");
    let inferred = desk.seen("");
    desk.write("saved.toml", desk.run("schema match.csv"));
    assert_eq!(desk.seen("--schema saved.toml"), inferred);
}

#[test]
fn a_recording_with_no_columns_or_with_hundreds_plays() {
    for columns in [0, 300] {
        let names: String = (0..columns).map(|column| format!(",c{column}")).collect();
        let values: String = (0..columns).map(|column| format!(",{column}")).collect();
        let recording = format!("tick,entity{names}\n0,1{values}\n1,2{values}\n");
        assert_eq!(Desk::with(&recording, "").seen(""), recording);
    }
}
