//! A type with a field of every kind, and seeded values of it.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::f32::consts::PI;

use fastrand::Rng;

use super::*;
use crate::schema::Value;
use crate::{Entity, PlayerId, Schema, Tick};

#[derive(Replicate, Clone, Debug, Default, PartialEq)]
pub struct Marker;

#[derive(Replicate, Clone, Debug, Default, PartialEq)]
pub enum Order {
    #[default]
    Idle,
    Walk(#[replicate(step = 0.5)] [f32; 2]),
    Say {
        #[replicate(max_len = 40)]
        text: String,
        to: Option<Entity>,
    },
    Wait(#[replicate(range = 5..=9)] u8, Tick),
}

#[derive(Replicate, Clone, Debug, Default, PartialEq)]
pub struct Everything {
    pub flag: bool,
    pub marker: Marker,
    pub small: i8,
    pub wide: u64,
    pub exact: (f32, f64),
    #[replicate(step = 0.25, tolerance = 1)]
    pub position: [f32; 3],
    #[replicate(wrap = -PI..PI, bits = 9)]
    pub yaw: f32,
    #[replicate(wrap = 360)]
    pub heading: u16,
    #[replicate(quaternion, bits = 10)]
    pub rotation: Option<[f32; 4]>,
    pub order: Order,
    pub owner: Option<PlayerId>,
    pub target: Option<Entity>,
    pub slots: [Option<u8>; 9],
    #[replicate(default = vec![1, 2, 3])]
    pub blob: Vec<u8>,
    #[replicate(max_len = 30)]
    pub queue: VecDeque<Order>,
    pub path: Vec<[i16; 2]>,
    #[replicate(item_max_len = 20)]
    pub stock: HashMap<String, Vec<i32>>,
    pub tags: BTreeSet<char>,
    pub outcome: Option<Result<u8, String>>,
}

fn text(rng: &mut Rng) -> String {
    (0..rng.usize(..6)).map(|_| rng.choice(['a', 'b', 'é', '語']).unwrap()).collect()
}

fn entity(rng: &mut Rng) -> Option<Entity> {
    rng.bool().then(|| Entity::new(rng.u32(..) >> rng.u32(..32), rng.u32(..3)))
}

fn order(rng: &mut Rng) -> Order {
    match rng.u8(..4) {
        0 => Order::Idle,
        1 => Order::Walk([rng.i8(..).into(), 0.5]),
        2 => Order::Say { text: text(rng), to: entity(rng) },
        _ => Order::Wait(rng.u8(5..=9), Tick(rng.u64(..))),
    }
}

/// Inserts, removes or replaces a few elements.
fn edit<T>(list: &mut Vec<T>, rng: &mut Rng, make: impl Fn(&mut Rng) -> T) {
    let start = rng.usize(..=list.len());
    let end = rng.usize(start..=list.len().min(start + 11));
    list.splice(start..end, (0..rng.usize(..12)).map(|_| make(rng)).collect::<Vec<_>>());
    list.truncate(30);
}

impl Everything {
    pub fn random(rng: &mut Rng) -> Self {
        let mut value = Self::default();
        (0..60).for_each(|_| value.change(rng));
        value
    }

    /// Changes one field.
    pub fn change(&mut self, rng: &mut Rng) {
        match rng.u8(..17) {
            0 => (self.flag, self.small) = (rng.bool(), rng.i8(..)),
            1 => self.wide = rng.u64(..) >> rng.u32(..64),
            2 => self.exact = (rng.f32() - 0.5, (rng.f64() - 0.5) * 1e200),
            3 => self.position[rng.usize(..3)] += f32::from(rng.i8(..)) / 4.0,
            4 => self.yaw = rng.f32() * 20.0 - 10.0,
            5 => self.heading = rng.u16(..360),
            6 => self.rotation = rng.bool().then(|| [(); 4].map(|()| rng.f32() - 0.5)),
            7 => self.order = order(rng),
            8 => (self.owner, self.target) = (Some(PlayerId(rng.u64(..9))), entity(rng)),
            9 => self.slots[rng.usize(..9)] = rng.bool().then(|| rng.u8(..)),
            10 => edit(&mut self.blob, rng, |rng| rng.u8(..2)),
            11 => {
                let mut queue = std::mem::take(&mut self.queue).into();
                edit(&mut queue, rng, order);
                self.queue = queue.into();
            }
            12 => edit(&mut self.path, rng, |rng| [rng.i16(-1..2), rng.i16(..) >> rng.u32(..16)]),
            13 => _ = self.stock.insert(text(rng), vec![rng.i32(..); rng.usize(..3)]),
            14 => self.stock.retain(|name, _| name.len() % 3 != usize::from(self.flag)),
            15 => self.tags = &self.tags ^ &BTreeSet::from([rng.alphabetic()]),
            _ => self.outcome = Some(if rng.bool() { Ok(rng.u8(..)) } else { Err(text(rng)) }),
        }
    }
}

#[test]
fn every_kind_of_field_arrives_and_gives_the_same_words_again() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..200 {
        let value = Everything::random(&mut rng);
        let arrived = arrives(&value);
        assert_eq!(words(&arrived), words(&value));
        assert_eq!(Everything { yaw: value.yaw, rotation: value.rotation, ..arrived }, value);
    }
}

#[test]
fn any_value_is_decoded_whole_and_against_any_baseline() {
    let (mut rng, layout) = (Rng::with_seed(2), layout::<Everything>());
    let mut value = Everything::default();
    let mut history = vec![words(&value)];
    for _ in 0..2000 {
        value.change(&mut rng);
        let new = words(&value);
        send_words(&layout, None, &new);
        send_words(&layout, history.last().map(Vec::as_slice), &new);
        send_words(&layout, rng.choice(&history).map(Vec::as_slice), &new);
        history.push(new);
    }
}

#[test]
fn a_tool_with_only_the_schemas_bytes_reads_and_writes_every_kind_of_field() {
    let schema = Schema::builder().component::<Everything>().build().unwrap();
    let received = Schema::from_bytes(&schema.to_bytes()).unwrap();
    assert_eq!(received.components(), schema.components());
    let (mut rng, info) = (Rng::with_seed(3), &received.components()[0]);
    for _ in 0..100 {
        let value = Everything::random(&mut rng);
        let (values, mut written) = (info.values(&words(&value)), Vec::new());
        assert_eq!(values[1], Value::Integer(value.small.into()));
        assert_eq!(info.write_values(&values, &mut written), Ok(0));
        assert_eq!(written, words(&value));
    }
}
