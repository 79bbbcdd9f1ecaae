//! Fields that are predicted from other fields.

use std::collections::BTreeMap;
use std::f64::consts::TAU;

use fastrand::Rng;
use tickwire_core::harness::Harness;
use tickwire_core::link::Budget;
use tickwire_core::schema::{Access, Field, SchemaBuilder, Value};
use tickwire_core::{Client, Entity, LedgerDetail, Replicate, Schema, Server, ServerBuilder};

use crate::game::{cost_bits, start};
use crate::truth::for_seeds;

const TICK_SECONDS: f64 = 1.0 / 30.0;

#[derive(Replicate, Clone, Copy, Debug, PartialEq)]
struct Pose {
    #[replicate(step = 0.001)]
    position: [f64; 3],
    #[replicate(quaternion, bits = 14)]
    rotation: [f64; 4],
}

#[derive(Replicate, Clone, Copy)]
#[replicate(step = 0.005, rate_of = Pose.position, scale = TICK_SECONDS)]
struct Velocity([f64; 3]);

#[derive(Replicate, Clone, Copy)]
struct Spin(#[replicate(step = 0.001, rate_of = Pose.rotation, scale = TICK_SECONDS)] [f64; 3]);

/// The rotation again, as four columns.
#[derive(Replicate, Clone, Copy)]
struct Columns(#[replicate(step = 0.0002, unit_quaternion)] [f64; 4]);

#[derive(Replicate, Clone, Copy)]
struct Wheel {
    #[replicate(wrap = TAU, bits = 12)]
    angle: f64,
    #[replicate(step = 0.01, rate_of = angle, scale = TICK_SECONDS)]
    speed: f64,
    #[replicate(step = 0.1, rate_of = speed, scale = TICK_SECONDS)]
    torque: f64,
}

/// A body that is pushed about at random, so that its past says little of its future.
#[derive(Clone, Copy)]
struct Body(Pose, Velocity, Spin, Wheel);

impl Body {
    fn new() -> Self {
        let pose = Pose { position: [0.0; 3], rotation: [0.0, 0.0, 0.0, 1.0] };
        let wheel = Wheel { angle: 0.0, speed: 40.0, torque: 0.0 };
        Self(pose, Velocity([9.0, -4.0, 2.0]), Spin([1.0, -2.0, 0.5]), wheel)
    }

    fn advance(&mut self, seconds: f64, rng: &mut Rng) {
        let Self(Pose { position, rotation }, Velocity(velocity), Spin(spin), wheel) = self;
        for axis in 0..3 {
            velocity[axis] += rng.f64() - 0.5;
            position[axis] += velocity[axis] * seconds;
            spin[axis] = 0.98 * spin[axis] + 0.4 * (rng.f64() - 0.5);
        }
        let ([a, b, c], [x, y, z, w]) = (spin.map(|it| it * seconds / 2.0), *rotation);
        let turned = [
            x + a * w + b * z - c * y,
            y - a * z + b * w + c * x,
            z + a * y - b * x + c * w,
            w - a * x - b * y - c * z,
        ];
        let length = turned.iter().map(|it| it * it).sum::<f64>().sqrt();
        *rotation = turned.map(|it| it / length);
        wheel.torque = 200.0 * (rng.f64() - 0.5);
        wheel.speed += wheel.torque * seconds;
        wheel.angle += wheel.speed * seconds;
    }

    fn write(&self, server: &mut Server, entity: Entity) {
        server.set(entity, &self.0).unwrap();
        server.set(entity, &Columns(self.0.rotation)).unwrap();
        server.set(entity, &self.3).unwrap();
    }

    fn write_rates(&self, server: &mut Server, entity: Entity) {
        server.set(entity, &self.1).unwrap();
        server.set(entity, &self.2).unwrap();
    }
}

fn schema(velocity: Access) -> SchemaBuilder {
    let moved = Schema::builder().component::<Pose>().component::<Columns>().component::<Wheel>();
    let all = moved.component_with::<Velocity>(velocity).component::<Spin>();
    all.rate_of(["Columns"], ["Spin"], TICK_SECONDS)
}

fn server(schema: SchemaBuilder) -> ServerBuilder {
    Server::builder(schema.build().unwrap()).tick_rate(30).ledger(LedgerDetail::WithEntities)
}

/// The bits in a record of the fields whose names start with each of these, once codes are learned.
fn field_bits<const N: usize>(
    server: ServerBuilder,
    has_rates: bool,
    seconds: impl Fn(u64) -> f64,
    names: [&str; N],
) -> [f64; N] {
    let (mut harness, mut rng) = (start(server, "rtt=10ms", 1), Rng::with_seed(1));
    let mut bodies: Vec<_> = (0..20).map(|_| (harness.server.spawn(), Body::new())).collect();
    let [before, after] = [(); 2].map(|()| {
        cost_bits(&mut harness, 200, |server| {
            for (entity, body) in &mut bodies {
                body.advance(seconds(server.tick().0), &mut rng);
                body.write(server, *entity);
                has_rates.then(|| body.write_rates(server, *entity));
            }
        });
        names.map(|name| {
            let fields = harness.server.ledger().unwrap().fields();
            let rows = fields.filter(|row| row.name.starts_with(name));
            rows.fold((0, 0), |(bits, _), row| (bits + row.bits, row.count))
        })
    });
    std::array::from_fn(|at| {
        (after[at].0 - before[at].0) as f64 / (after[at].1 - before[at].1) as f64
    })
}

const GUIDED: [&str; 5] =
    ["Pose.position", "Pose.rotation", "Columns", "Wheel.angle", "Wheel.speed"];

#[test]
fn a_field_with_a_rate_costs_little_more_than_its_rounding() {
    let [with, without] = [true, false].map(|has_rates| {
        field_bits(server(schema(Access::Everyone)), has_rates, |_| TICK_SECONDS, GUIDED)
    });
    assert!(
        with.iter().zip([5.5, 7.0, 7.5, 2.0, 2.0]).all(|(&bits, most)| bits < most),
        "{with:?}"
    );
    assert!(without[..3].iter().all(|&bits| bits > 14.0), "{without:?}");
    // Even then, the fourth column follows from the others.
    assert!(without[2] < without[1] + 1.0, "{without:?}");
}

#[test]
fn a_rate_holds_over_ticks_that_are_not_sent() {
    let [with, without] = [true, false].map(|has_rates| {
        let server = server(schema(Access::Everyone)).ticks_per_snapshot(2);
        field_bits(server, has_rates, |_| TICK_SECONDS, ["Pose.position"])[0]
    });
    assert!(with < without - 4.0, "{with} against {without}");
}

#[test]
fn ticks_of_uneven_length_cost_a_few_bits_a_record() {
    let seconds = |tick| TICK_SECONDS * [0.75, 1.25, 1.0][Rng::with_seed(tick).usize(..3)];
    let [position, rotation] = field_bits(
        server(schema(Access::Everyone)),
        true,
        seconds,
        ["Pose.position", "Pose.rotation"],
    );
    assert!(position < 7.0 && rotation < 8.0, "{position}, {rotation}");
}

#[test]
fn a_client_needs_neither_the_declaration_nor_both_components() {
    #[derive(Replicate)]
    #[replicate(rename = "Pose")]
    struct Place {
        position: [f32; 3],
    }
    let mut harness = Harness::new(server(schema(Access::Everyone)).build().unwrap(), 1);
    for local in [Schema::builder().component::<Place>(), Schema::builder().component::<Velocity>()]
    {
        harness.add_client(Client::builder(local.build().unwrap())).unwrap();
    }
    let (entity, mut body, mut rng) = (harness.server.spawn(), Body::new(), Rng::with_seed(2));
    cost_bits(&mut harness, 100, |server| {
        body.advance(TICK_SECONDS, &mut rng);
        body.write(server, entity);
        body.write_rates(server, entity);
    });
    harness.run(10);
    let server = &harness.server;
    let position = server.get::<Pose>(entity).unwrap().position.map(|it| it as f32);
    assert_eq!(harness.clients[0].get::<Place>(entity).unwrap().position, position);
    let velocity = server.get::<Velocity>(entity).unwrap().0;
    assert_eq!(harness.clients[1].get::<Velocity>(entity).unwrap().0, velocity);
}

#[test]
fn a_field_with_a_tolerance_stays_within_it_beside_a_rate() {
    let loose = |name| Field::float(name).step(0.01).tolerance(0.1);
    let exact = |name| Field::float(name).step(0.01);
    let schema = Schema::builder()
        .dynamic_component(
            "Body",
            [loose("x"), exact("y"), exact("z"), exact("vx"), loose("vy"), exact("vz")],
        )
        .rate_of(["Body.x", "Body.y", "Body.z"], ["Body.vx", "Body.vy", "Body.vz"], TICK_SECONDS);
    let mut harness = start(server(schema), "rtt=10ms", 1);
    let component = harness.server.schema().component_named("Body").unwrap();
    let (entity, mut body, mut rng) = (harness.server.spawn(), Body::new(), Rng::with_seed(3));
    for _ in 0..200 {
        body.advance(TICK_SECONDS, &mut rng);
        let (tick, real) = (harness.server.tick(), [body.0.position, body.1.0].concat());
        let values: Vec<_> = real.iter().copied().map(Value::Float).collect();
        harness.server.set_values(entity, component, &values).unwrap();
        harness.step();
        let seen = harness.clients[0].values_at(entity, component, tick).unwrap();
        for (at, (seen, real)) in seen.iter().zip(real).enumerate() {
            let most = if at % 4 == 0 { 0.1 } else { 0.005 };
            assert!(
                (seen.as_f64().unwrap() - real).abs() <= most + 1e-9,
                "field {at}, tick {tick}"
            );
        }
    }
}

/// Integers and a quaternion that take any value at all, under scales from tiny to huge.
fn with_wild_fields(schema: SchemaBuilder, rng: &mut Rng) -> SchemaBuilder {
    let mut scale = || [1e-300_f64, -0.3, 1.0, 1e9, -1e300][rng.usize(..5)];
    let step = scale().abs().clamp(1e-30, 1e30);
    let parts = ["x", "y", "z", "w"].map(|name| Field::float(name).step(step));
    schema
        .dynamic_component("Wild", ["a", "b", "c"].map(Field::integer))
        .dynamic_component("Dial", [Field::integer("turn").wrap(1000.0)])
        .dynamic_component("Skew", parts)
        .rate_of(["Wild.a", "Dial"], ["Wild.b", "Wild.c"], scale())
        .rate_of(["Wild.b"], ["Wild.a"], scale())
        .rate_of(["Skew"], ["Wild"], scale())
        .rate_of(["Pose.rotation"], ["Wild"], scale())
}

fn meddle(server: &mut Server, entity: Entity, rng: &mut Rng) {
    let infos = server.schema().components();
    let info = &infos[rng.usize(..infos.len())];
    let (component, count) = (info.id(), info.fields().len());
    if rng.bool() {
        server.remove_by_id(entity, component);
    } else if matches!(info.name(), "Wild" | "Dial" | "Skew") {
        let mut wild = || [i64::MIN, i64::MAX, 0, rng.i64(..) >> rng.u32(..64)][rng.usize(..4)];
        let values: Vec<_> = (0..count).map(|_| Value::Integer(wild())).collect();
        server.set_values(entity, component, &values).unwrap();
    } else {
        let player = server.players().nth(rng.usize(..3));
        server.set_owner(entity, player).unwrap();
    }
}

fn play(seed: u64) {
    let mut rng = Rng::with_seed(seed);
    let access = [Access::Everyone, Access::OwnerOnly, Access::ServerOnly][seed as usize % 3];
    let link = format!("rtt={}ms,jitter=20ms,loss={}%", 40 << rng.u32(..4), rng.u32(..3) * 6);
    let server = server(with_wild_fields(schema(access), &mut rng)).budget(Budget::Unlimited);
    let mut harness = start(server, &link, 2);
    let mut bodies: Vec<_> = (0..12).map(|_| (harness.server.spawn(), Body::new())).collect();
    let components: Vec<_> =
        harness.server.schema().components().iter().map(|it| it.id()).collect();
    let (mut truth, mut compared, unevenness) = (BTreeMap::new(), 0, rng.u32(..2));
    for _ in 0..150 {
        let (server, seconds) =
            (&mut harness.server, TICK_SECONDS * (1.0 + f64::from(unevenness) * (rng.f64() - 0.5)));
        for (at, (entity, body)) in bodies.iter_mut().enumerate() {
            if rng.u32(..60) == 0 {
                server.despawn(*entity);
                (*entity, *body) = (server.spawn(), Body::new());
            }
            if rng.u32(..12) > at as u32 / 2 {
                body.advance(seconds, &mut rng);
                body.write(server, *entity);
                body.write_rates(server, *entity);
            }
            (0..at / 4).for_each(|_| meddle(server, *entity, &mut rng));
            for &component in &components {
                truth
                    .insert((server.tick(), *entity, component), server.values(*entity, component));
            }
        }
        harness.step();
        for client in &mut harness.clients {
            while let Some(tick) = client.poll_snapshot() {
                for entity in client.entities_at(tick) {
                    for info in client.schema().unwrap().components() {
                        let seen = client.values_at(entity, info.id(), tick);
                        if seen.is_some() || info.access() == Access::Everyone {
                            assert_eq!(seen, truth[&(tick, entity, info.id())], "{}", info.name());
                            compared += 1;
                        }
                    }
                }
            }
        }
    }
    assert!(compared > 5000, "{compared}");
    crate::ledger::assert_adds_up(harness.server.ledger().unwrap());
    open_and_damage(&mut harness, &mut bodies, &mut rng);
}

/// A kept snapshot opens with each body in it, and damage to it causes no panic.
fn open_and_damage(harness: &mut Harness, bodies: &mut [(Entity, Body)], rng: &mut Rng) {
    let player = harness.clients[0].player().unwrap();
    harness.server.keep_snapshot(player);
    for (entity, body) in &mut *bodies {
        body.advance(TICK_SECONDS, rng);
        body.write(&mut harness.server, *entity);
    }
    let poses: BTreeMap<_, _> =
        bodies.iter().map(|it| (it.0, harness.server.get::<Pose>(it.0).unwrap())).collect();
    harness.step();
    let kept = harness.server.take_kept_snapshot(player).unwrap();
    let snapshot = kept.decode();
    let records = snapshot.records.iter().filter(|it| it.component == "Pose");
    assert_eq!((records.clone().count(), &snapshot.error), (bodies.len(), &None));
    for record in records {
        assert_eq!(record.fields[0].value, Value::Float(poses[&record.entity].position[0]));
        assert!(record.fields[0].bits > 0);
    }
    for _ in 0..200 {
        let mut packet = kept.packets().next().unwrap().to_vec();
        let at = rng.usize(..packet.len());
        packet[at] = rng.u8(..);
        kept.decode_packet(&packet);
    }
}

#[test]
fn every_value_arrives_whatever_is_declared_and_whatever_the_values() {
    for_seeds(9, play);
}
