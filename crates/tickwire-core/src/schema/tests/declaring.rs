//! The derive, the builder and what they refuse.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use super::sample::{Everything, Marker, Order};
use super::*;
use crate::schema::layout::Lane;
use crate::schema::{Access, Field};
use crate::{Entity, Schema};

#[derive(Replicate, Clone, Debug, PartialEq)]
struct Point {
    x: f32,
    y: f32,
}

fn problem<T: Replicate>() -> String {
    Schema::builder().component::<T>().build().unwrap_err().to_string()
}

#[test]
fn nested_structs_and_vectors_are_fields_of_their_own() {
    #[derive(Replicate)]
    struct Unit {
        at: Point,
        r#type: Order,
        marker: Marker,
        size: [u8; 2],
        slots: [u8; 5],
    }
    newtype!(Position(Point));
    assert_eq!(field_names::<Unit>(), ["at.x", "at.y", "type", "size.0", "size.1", "slots"]);
    assert_eq!(field_names::<Position>(), ["x", "y"]);
    assert_eq!(field_names::<Order>(), ["value"]);
    assert!(field_names::<Marker>().is_empty());
}

#[test]
fn a_flat_type_has_a_lane_for_each_word() {
    newtype!(Flat((Option<Entity>, Option<[u16; 2]>)), wrap = 360, tolerance = 2.5);
    let plain = |field| Lane { field, modulus: 0, tolerance_steps: 0 };
    let angle = Lane { field: 1, modulus: 360, tolerance_steps: 2 };
    assert_eq!(layout::<Flat>().lanes().unwrap(), [plain(0), plain(0), plain(1), angle, angle]);
    assert_eq!(words(&Flat((Some(Entity::new(4, 9)), None))), [5, 9, 0, 0, 0]);
    assert_eq!(layout::<Everything>().lanes(), None);
}

#[test]
fn attributes_reach_nested_fields_and_a_field_overrides_its_struct() {
    #[derive(Replicate)]
    #[replicate(step = 0.5, range = -100..=100)]
    struct Unit {
        path: Vec<Option<Point>>,
        #[replicate(step = 0.25)]
        fine: f32,
        score: i32,
        #[replicate(range = 0..=10)]
        lives: u8,
        #[replicate(quaternion, bits = 9)]
        rotation: [f32; 4],
    }
    let (path, rotation) = (vec![Some(Point { x: 1.0, y: 500.0 })], [1.0, 0.0, 0.0, 0.0]);
    let unit = Unit { path, fine: 1.0, score: 5000, lives: 11, rotation };
    assert_eq!(words(&unit), [1, 1, 2, 200, 4, 5000, 10, 1, 0, 0, 0]);
}

#[test]
fn a_range_can_come_through_a_macro() {
    macro_rules! bounded {
        ($range:expr) => {
            newtype!(Bounded(u8), range = $range);
        };
    }
    bounded!(1..4);
    assert_eq!(whole_bits(&Bounded(3)), 2);
}

#[test]
fn generic_types_are_named_with_their_arguments() {
    struct NotReplicated;
    #[derive(Replicate)]
    struct Track<T, Tag, const N: usize>
    where
        T: Copy,
    {
        #[replicate(step = 0.5)]
        samples: [T; N],
        #[replicate(skip)]
        scratch: Vec<Tag>,
        tag: PhantomData<Tag>,
    }
    #[derive(Replicate, Debug, PartialEq)]
    #[replicate(rename = "Choice")]
    enum Either<A, B> {
        Left(A),
        Right { value: B },
    }
    let track = Track { samples: [1.2_f32, 2.0], scratch: vec![NotReplicated], tag: PhantomData };
    let arrived = arrives(&track);
    assert_eq!((arrived.samples, arrived.scratch.len()), ([1.0, 2.0], 0));
    assert_eq!(layout::<Track<f32, NotReplicated, 2>>().name(), "Track<f32,NotReplicated,2>");
    assert_eq!(layout::<Either<u8, u8>>().name(), "Choice");
    assert_exact([Either::Left("a".to_owned()), Either::Right { value: vec![1_u16] }]);
}

#[test]
fn a_reference_to_an_entity_that_is_not_there_reads_as_absent() {
    type References = (Option<Entity>, Vec<Entity>, BTreeMap<Entity, Option<Entity>>);
    let (here, away) = (Entity::new(0, 0), Entity::new(u32::MAX, 7));
    let map = BTreeMap::from([(here, Some(away)), (away, Some(here))]);
    let references: References = (Some(away), vec![away, here], map);
    let read: References = layout::<References>().read(&words(&references), &|e| e == here);
    assert_eq!(read, (None, vec![Entity::ABSENT, here], BTreeMap::from([(here, None)])));
    assert_exact(references);
}

#[test]
fn a_value_past_its_bound_is_refused_with_the_field_and_the_limit() {
    #[derive(Replicate, Default)]
    struct Chat {
        #[replicate(max_len = 4)]
        text: String,
        #[replicate(max_len = 2, item_max_len = 3)]
        tags: BTreeMap<u8, String>,
        last: u8,
    }
    let tags = |tags: &[&str]| Chat {
        tags: (0..).zip(tags.iter().map(|&t| t.into())).collect(),
        ..Chat::default()
    };
    assert_eq!(
        refusal(&Chat { text: "héllo".into(), ..Chat::default() }),
        "`Chat.text` has a length of 6; the limit is 4 (raise its `max_len`)"
    );
    assert!(
        refusal(&tags(&["a", "b", "c"]))
            .starts_with("`Chat.tags` has a length of 3; the limit is 2")
    );
    assert!(
        refusal(&tags(&["", "four"])).starts_with("`Chat.tags` has a length of 4; the limit is 3")
    );
    assert!(refusal(&vec![None::<[u8; 999]>; 3000]).contains("the limit is 16 MiB"));
}

#[test]
fn a_field_that_cannot_be_sent_as_declared_is_named() {
    newtype!(Stepped((u8, u8)), step = 0.1);
    newtype!(Narrow(u8), wrap = 360);
    newtype!(Exact(f32), tolerance = 1);
    newtype!(Coarse([f32; 4]), quaternion, bits = 2);
    newtype!(Outer(Vec<u16>), item_max_len = 2);
    #[derive(Replicate)]
    struct Tree {
        children: Vec<Tree>,
    }
    assert_eq!(problem::<Stepped>(), "`Stepped` has no use for `step`, which is for floats");
    assert!(problem::<(u8, Narrow)>().starts_with("`(u8,Narrow).1` wraps over 0..360, which"));
    assert!(problem::<Exact>().contains("no use for `tolerance`"));
    assert!(problem::<Coarse>().contains("4 to 16 `bits`"));
    assert!(problem::<Outer>().contains("no use for `item_max_len`"));
    assert!(problem::<Tree>().starts_with("`Tree.children` contains itself"));
    assert!(problem::<Vec<Marker>>().contains("elements hold nothing"));
}

#[test]
fn the_run_time_builder_names_what_is_wrong() {
    let problem = |fields: Vec<Field>| {
        Schema::builder().dynamic_component("Body", fields).build().unwrap_err().to_string()
    };
    for step in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        let message = problem(vec![Field::float("x").step(step)]);
        assert_eq!(message, "`Body.x` is wrong: `step` must be a number above zero");
    }
    for period in [0.0, 0.5, f64::NAN, 1e300, f64::INFINITY] {
        assert!(problem(vec![Field::integer("x").wrap(period)]).starts_with("`Body.x` "));
    }
    assert!(
        problem(vec![Field::float("x").wrap(f64::INFINITY).step(1.0)]).starts_with("`Body.x` ")
    );
    assert!(problem(vec![Field::float("x").range(-1.0, 1.0).bits(1)]).starts_with("`Body.x` "));
    assert!(problem(vec![Field::bool("x"), Field::text("x")]).contains("`Body.x` is named twice"));
    assert!(problem(vec![Field::bool("")]).contains("needs a name"));
}

#[test]
fn server_only_components_sort_last_and_are_not_sent() {
    let builder = Schema::builder()
        .component_with::<Point>(Access::ServerOnly)
        .component_with::<Marker>(Access::OwnerOnly)
        .component::<Order>()
        .component::<Order>();
    let schema = builder.clone().build().unwrap();
    assert_eq!(schema.component_id::<Point>().unwrap().index(), 2);
    assert_eq!((schema.component_id::<u8>(), schema.message_id::<Order>()), (None, None));
    let sent = Schema::from_bytes(&schema.to_bytes()).unwrap();
    assert_eq!(sent.components(), &schema.components()[..2]);
    let twice = builder.component::<Point>().build().unwrap_err();
    assert!(twice.to_string().starts_with("`Point` is in the schema twice"));
}

#[test]
fn values_print_for_people() {
    let order = Order::Say { text: "hi".into(), to: Some(Entity::new(3, 1)) };
    let value = (vec![order, Order::Idle, Order::Walk([0.5, 2.0])], None::<u8>, vec![1_u8, 171]);
    let values = layout::<(Vec<Order>, Option<u8>, Vec<u8>)>().values(&words(&value));
    let printed: Vec<_> = values.iter().map(ToString::to_string).collect();
    assert_eq!(printed, [r#"[Say {text: "hi", to: 3v1}, Idle, Walk([0.5, 2])]"#, "none", "0x01ab"]);
}

#[test]
fn a_reference_is_found_at_any_depth() {
    fn has_references<T: crate::Replicate>() -> bool {
        crate::Schema::builder().component::<T>().build().unwrap().components()[0].has_references()
    }
    assert!(has_references::<crate::Entity>());
    assert!(has_references::<(u8, [Option<(bool, crate::Entity)>; 2])>());
    assert!(!has_references::<(u32, Option<u32>)>());
}
