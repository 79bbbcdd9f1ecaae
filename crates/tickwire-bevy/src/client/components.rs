//! Writes a client's components and resources.

use bevy_app::App;
use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use tickwire::Replicate;

use super::copies::News;
use crate::ends::NetClient;
use crate::ids::{NetId, NetIds};
use crate::markers::Simulated;
use crate::protocol::has_references;
use crate::rule::{Rule, Writable};
use crate::stage::{Part, Stage};

pub(crate) fn add_component<C, W>(app: &mut App, rule: Rule<C, W>)
where
    C: Component<Mutability: Writable<C>>,
    W: Replicate,
{
    let has_references = has_references::<W>();
    let apply = (move || (rule, has_references)).pipe(apply::<C, W>);
    app.add_systems(Stage::ClientApply, apply.in_set(Part::Components));
    if rule.is_predicted || rule.is_interpolated {
        app.add_systems(Stage::ClientDraw, (move || rule).pipe(draw::<C, W>));
    }
    if rule.is_predicted {
        super::prediction::add_component(app, rule);
    }
}

/// `holders` has a digest of the entities that each one's references last came to.
fn apply<C: Component<Mutability: Writable<C>>, W: Replicate>(
    In((rule, has_references)): In<(Rule<C, W>, bool)>,
    (client, news, ids): (Res<NetClient>, Res<News>, Res<NetIds>),
    present: Query<&C>,
    mut holders: Local<EntityHashMap<u64>>,
    mut commands: Commands,
) {
    let Some(component) = client.component_id::<W>() else { return };
    let changed = news.changed.iter().filter(|change| change.0 == component);
    let changed = changed.filter_map(|&(_, id)| Some((ids.entity(id)?, id, false)));
    let mut due: Vec<_> = news.fresh.iter().map(|&(entity, id)| (entity, id, true)).collect();
    due.extend(changed);
    due.sort_by_key(|&(entity, ..)| entity);
    due.dedup_by_key(|&mut (entity, ..)| entity);
    ids.mapping(|| {
        for (entity, id, is_fresh) in due {
            let (wire, present) = (client.get::<W>(id), present.get(entity).ok());
            match wire.is_some() && has_references {
                true => holders.insert(entity, NetIds::take_references()),
                false => holders.remove(&entity),
            };
            // Drawing writes these, each at its own time.
            let is_drawn = rule.is_predicted || rule.is_interpolated;
            if client.contains(id) && (is_fresh || !is_drawn || wire.is_none() || present.is_none())
            {
                rule.store(entity, present, wire, &mut commands);
            }
        }
        if news.has_turnover {
            holders.retain(|&entity, digest| {
                let Some(wire) = ids.id(entity).and_then(|id| client.get::<W>(id)) else {
                    return false;
                };
                if std::mem::replace(digest, NetIds::take_references()) != *digest {
                    rule.store(entity, present.get(entity).ok(), Some(wire), &mut commands);
                }
                true
            });
        }
    });
}

/// It also undoes what the fixed schedule did to entities that are not predicted.
fn draw<C: Component<Mutability: Writable<C>>, W: Replicate>(
    In(rule): In<Rule<C, W>>,
    client: Res<NetClient>,
    components: Query<(Entity, &NetId, &C, Has<Simulated>)>,
    ids: Res<NetIds>,
    mut commands: Commands,
) {
    ids.mapping(|| {
        for (entity, id, component, is_simulated) in &components {
            let wire = match rule.is_interpolated {
                true => client.drawn::<W>(id.0),
                false if is_simulated => client.predicted(id.0),
                false => client.get(id.0),
            };
            // An entity whose first tick is yet to be drawn keeps the value that it came with.
            if wire.is_some() {
                rule.store(entity, Some(component), wire, &mut commands);
            }
        }
    });
}

pub(crate) fn add_resource<R: Resource + Replicate>(app: &mut App) {
    let has_references = has_references::<R>();
    let apply = (move || has_references).pipe(apply_resource::<R>);
    app.add_systems(Stage::ClientApply, apply.in_set(Part::Components));
}

fn apply_resource<R: Resource + Replicate>(
    In(has_references): In<bool>,
    (client, news, ids): (Res<NetClient>, Res<News>, Res<NetIds>),
    mut digest: Local<u64>,
    mut commands: Commands,
) {
    let has_changed = client.component_id::<R>().is_some_and(|it| news.singletons.contains(&it));
    if !(has_changed || has_references && news.has_turnover) {
        return;
    }
    let (value, references) = ids.mapping(|| (client.singleton::<R>(), NetIds::take_references()));
    let has_other_references = std::mem::replace(&mut *digest, references) != references;
    match value {
        Some(value) if has_changed || has_other_references => commands.insert_resource(value),
        None if has_changed => commands.remove_resource::<R>(),
        _ => {}
    }
}
