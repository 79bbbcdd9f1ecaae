//! Finds the columns that are the rates of others, and those that make up a unit quaternion.

use std::array::from_fn;

use super::samples::Run;
use super::spec::{FieldSpec, Kind, RelationSpec, Spec};
use super::survey::Survey;

/// A column that moves in fewer runs than this says too little.
const MIN_RUNS: usize = 32;

/// A quaternion's columns are looked for among this many neighbours that stay within ±1.
const QUATERNION_SPAN: usize = 8;

/// Rates whose scales are this close are taken for the axes of one vector.
const SCALE_SLACK: f64 = 0.1;

struct Series<'a> {
    field: &'a FieldSpec,
    step: f64,
    wrap: Option<f64>,
    /// As they are sent.
    runs: Vec<Run>,
}

/// How something moved in the two ticks of each run.
struct Moves {
    step: f64,
    runs: Vec<[f64; 2]>,
}

/// The column that is the rate of some moves.
#[derive(Clone, Copy)]
struct Fit<'a> {
    rate: &'a str,
    scale: f64,
}

/// Adds to `spec` what the survey's samples show of the columns that it relates to none yet.
pub(super) fn add_relations(spec: &mut Spec, survey: &Survey) {
    let is_related = |name: &String| spec.relations.iter().any(|it| it.columns.contains(name));
    let mut columns = survey.columns.iter();
    let mut all = Vec::new();
    for component in &spec.components {
        let has_text = component.fields.iter().any(|field| field.kind == Kind::Text);
        for (field, column) in component.fields.iter().zip(&mut columns) {
            let (step, wrap) = match field.kind {
                Kind::Integer { wrap } => (1.0, wrap.map(|period| period as f64)),
                Kind::Stepped { step, wrap } => (step, wrap),
                _ => continue,
            };
            let is_open = !has_text && !column.runs.is_empty() && !is_related(&field.name);
            let runs = column.runs.iter().map(|run| run.map(|it| (it / step).round() * step));
            all.extend(is_open.then(|| Series { field, step, wrap, runs: runs.collect() }));
        }
    }
    let quaternions = take_quaternions(&mut all);
    let mut found: Vec<RelationSpec> = Vec::new();
    for series in &all {
        let Some(Fit { rate, scale }) = series.moves().best_rate(&all, &series.field.name) else {
            continue;
        };
        let at = found.iter().position(|it| {
            is_near(it.scale, scale) && !it.names(rate) && !it.names(&series.field.name)
        });
        let at = at.unwrap_or_else(|| {
            found.push(RelationSpec { columns: Vec::new(), rates: Vec::new(), scale });
            found.len() - 1
        });
        found[at].columns.push(series.field.name.clone());
        found[at].rates.push(rate.into());
    }
    found.extend(quaternions.iter().map(|parts| rotation(parts, &all)));
    spec.relations.extend(found);
}

fn is_near(a: f64, b: f64) -> bool {
    (a / b - 1.0).abs() < SCALE_SLACK
}

fn take_quaternions<'a>(all: &mut Vec<Series<'a>>) -> Vec<[Series<'a>; 4]> {
    let (mut quaternions, mut from) = (Vec::new(), 0);
    while from < all.len() {
        let near: Vec<_> =
            (from..all.len()).filter(|&at| all[at].is_within_one()).take(QUATERNION_SPAN).collect();
        let Some(&first) = near.first() else { break };
        let sets = (1_u32..1 << near.len()).filter(|set| set % 2 == 1 && set.count_ones() == 4);
        let mut choices = sets.map(|set| {
            let mut chosen = (0..near.len()).filter(|bit| set >> bit & 1 == 1).map(|bit| near[bit]);
            from_fn::<_, 4, _>(|_| chosen.next().unwrap_or(first))
        });
        match choices.find(|chosen| is_unit(chosen.map(|at| &all[at]))) {
            Some(chosen) => quaternions.push(from_fn(|taken| all.remove(chosen[taken] - taken))),
            None => from = first + 1,
        }
    }
    quaternions
}

/// Entities that have no rotation may hold zeros.
fn is_unit(parts: [&Series; 4]) -> bool {
    let norms =
        (0..parts[0].runs.len()).map(|at| parts.iter().map(|it| it.runs[at][0].powi(2)).sum());
    let mut norms = norms.filter(|&norm: &f64| norm > 0.0);
    parts.iter().all(|it| it.step == parts[0].step)
        && norms.clone().count() >= MIN_RUNS
        && norms.all(|norm| (norm - 1.0).abs() < 0.01 + 3.0 * parts[0].step)
}

/// The quaternion with its angular velocity if that is there, which shows where its w is.
fn rotation(parts: &[Series; 4], all: &[Series]) -> RelationSpec {
    let columns = |order: [usize; 4]| order.map(|at| parts[at].field.name.clone()).into();
    let spinning = [[0, 1, 2, 3], [1, 2, 3, 0]].into_iter().find_map(|order| {
        let fits = (0..3).map(|axis| turns(order.map(|at| &parts[at]), axis).best_rate(all, ""));
        let fits: Vec<_> = fits.collect::<Option<_>>()?;
        let is_vector = |(at, it): (usize, &Fit)| {
            is_near(it.scale, fits[0].scale) && it.rate != fits[(at + 1) % 3].rate
        };
        fits.iter().enumerate().all(is_vector).then(|| RelationSpec {
            columns: columns(order),
            rates: fits.iter().map(|it| it.rate.into()).collect(),
            scale: fits[0].scale,
        })
    });
    spinning.unwrap_or_else(|| RelationSpec {
        columns: columns([0, 1, 2, 3]),
        rates: Vec::new(),
        scale: 0.0,
    })
}

/// The radians by which x, y, z and w turn about one of the world's axes.
fn turns(parts: [&Series; 4], axis: usize) -> Moves {
    let (next, last) = ((axis + 1) % 3, (axis + 2) % 3);
    let turn = |run: usize, tick: usize| {
        let [a, b] = [tick, tick + 1].map(|tick| parts.map(|it| it.runs[run][tick]));
        let sine = b[axis] * a[3] - b[3] * a[axis] - b[next] * a[last] + b[last] * a[next];
        2.0 * sine * a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>().signum()
    };
    let runs = (0..parts[0].runs.len()).map(|run| from_fn(|tick| turn(run, tick)));
    Moves { step: 2.0 * parts[0].step, runs: runs.collect() }
}

impl Series<'_> {
    fn is_within_one(&self) -> bool {
        matches!(self.field.kind, Kind::Stepped { wrap: None, .. })
            && self.runs.iter().all(|run| run[0].abs() <= 1.0 + self.step)
    }

    fn moves(&self) -> Moves {
        let short =
            |change: f64| self.wrap.map_or(change, |it| change - (change / it).round() * it);
        let runs = self.runs.iter().map(|run| from_fn(|tick| short(run[tick + 1] - run[tick])));
        Moves { step: self.step, runs: runs.collect() }
    }
}

impl Moves {
    /// The column that predicts these moves best, if it does so clearly better than their own past.
    fn best_rate<'a>(&self, all: &'a [Series], own_name: &str) -> Option<Fit<'a>> {
        // A move of one step may be all rounding.
        let is_moving = |&at: &usize| self.runs[at][1].abs() > 1.5 * self.step;
        let moving: Vec<_> = (0..self.runs.len()).filter(is_moving).collect();
        let bits = |predict: &dyn Fn(usize) -> f64| -> f64 {
            let misses = (0..self.runs.len()).map(|at| (self.runs[at][1] - predict(at)).abs());
            misses.map(|miss| (miss / self.step).round().ln_1p()).sum()
        };
        let mut best = (0.9 * bits(&|at| self.runs[at][0]).min(bits(&|_| 0.0)), None);
        for series in all.iter().filter(|it| it.wrap.is_none() && it.field.name != own_name) {
            // Integrators take the old rate, the new one, or their mean.
            for share in [0.5, 1.0, 0.0] {
                let rate = |at: usize| {
                    let [_, old, new] = series.runs[at];
                    old + share * (new - old)
                };
                let Some(scale) = self.scale(&moving, rate) else { break };
                let cost = bits(&|at| scale * rate(at));
                if cost < best.0 {
                    best = (cost, Some(Fit { rate: &series.field.name, scale }));
                }
            }
        }
        best.1
    }

    /// Move over rate to five digits, leaving out teleports and collisions. `None` unless the two go
    /// together in direction.
    fn scale(&self, moving: &[usize], rate: impl Fn(usize) -> f64) -> Option<f64> {
        let ratio = |&at: &usize| self.runs[at][1] / rate(at);
        let first = moving.iter().step_by((moving.len() / MIN_RUNS).max(1)).take(MIN_RUNS);
        let agreement: f64 = first.map(ratio).filter(|it| it.is_normal()).map(f64::signum).sum();
        if moving.len() < MIN_RUNS || agreement.abs() < MIN_RUNS as f64 / 3.0 {
            return None;
        }
        let mut ratios: Vec<_> = moving.iter().map(ratio).filter(|it| it.is_normal()).collect();
        let middle = ratios.len() / 2;
        let median = *ratios.select_nth_unstable_by(middle, f64::total_cmp).1;
        let usual = moving.iter().filter(|at| (ratio(at) / median - 1.0).abs() < 1.0 / 3.0);
        let (moved, rates) = usual.fold((0.0, 0.0), |(moved, rates), &at| {
            (moved + self.runs[at][1] * rate(at), rates + rate(at).powi(2))
        });
        format!("{:.4e}", moved / rates).parse().ok().filter(|it: &f64| it.is_normal())
    }
}
