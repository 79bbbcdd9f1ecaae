//! Components that are sent as the bytes that serde gives them.

use std::any::type_name;
use std::marker::PhantomData;

use bevy_ecs::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tickwire::Replicate;

use crate::ids::MapEntity;
use crate::report::report;

/// What [`Rule::serde`](crate::Rule::serde) sends for a `C`: at most `MAX_BYTES` of `postcard`, and
/// the entities in its `#[entities]` fields.
///
/// The limit is low unless raised, because a recursive type takes a stack frame for each byte that
/// a server sends.
#[derive(Replicate, Debug)]
pub struct Serialized<C, const MAX_BYTES: usize = 1024> {
    #[replicate(max_len = MAX_BYTES)]
    bytes: Vec<u8>,
    #[replicate(with = Vec<MapEntity>, max_len = MAX_BYTES)]
    entities: Vec<Entity>,
    component: PhantomData<C>,
}

struct Mapper<F>(F);

impl<F: FnMut(Entity) -> Option<Entity>> EntityMapper for Mapper<F> {
    fn get_mapped(&mut self, entity: Entity) -> Entity {
        self.0(entity).unwrap_or(Entity::PLACEHOLDER)
    }

    fn set_mapped(&mut self, _: Entity, _: Entity) {}
}

impl<C: Component + Serialize + DeserializeOwned, const MAX_BYTES: usize> Serialized<C, MAX_BYTES> {
    /// In the bytes, each entity is its place in the list, which is the same on both ends.
    pub(crate) fn of(component: &C) -> Option<Self> {
        let mut entities = Vec::new();
        let bytes = postcard::to_allocvec(component).and_then(|bytes| {
            // Mapping changes the value, and `C` need not be `Clone`.
            let mut copy: C = postcard::from_bytes(&bytes)?;
            let list = |entity| {
                entities.push(entity);
                Entity::from_raw_u32(entities.len() as u32 - 1)
            };
            C::map_entities(&mut copy, &mut Mapper(list));
            if entities.is_empty() { Ok(bytes) } else { postcard::to_allocvec(&copy) }
        });
        let bytes =
            bytes.map_err(|error| format!("a `{}` was not sent: {error}", type_name::<C>()));
        Some(Self { bytes: report(bytes)?, entities, component: PhantomData })
    }

    pub(crate) fn read(self) -> Option<C> {
        let component = postcard::from_bytes(&self.bytes).map_err(|error| {
            format!("the server's `{}` is not this build's: {error}", type_name::<C>())
        });
        let mut component = report(component)?;
        let look_up = |place: Entity| self.entities.get(place.index_u32() as usize).copied();
        C::map_entities(&mut component, &mut Mapper(look_up));
        Some(component)
    }
}
