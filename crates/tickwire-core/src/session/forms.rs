//! The library's own structures as bytes, by the codec that a game's types have.

use crate::schema::{Replicate, Schema, SchemaBuilder};
use crate::wire::{BitReader, BitWriter};

pub(crate) struct Forms(Schema);

impl Forms {
    pub(crate) fn new(add: impl FnOnce(SchemaBuilder) -> SchemaBuilder) -> Self {
        Self(add(Schema::builder()).build().expect("the library's own types are sound"))
    }

    /// `None` for a value that is over one of its type's limits.
    pub(crate) fn write<T: Replicate>(&self, value: &T) -> Option<Vec<u8>> {
        let info = &self.0.components()[self.0.component_id::<T>()?.index()];
        let (mut words, mut bits) = (Vec::new(), BitWriter::default());
        info.write(value, &mut words).ok()?;
        info.encode(None, &words, &mut bits, &mut |_, _| ());
        Some(bits.as_bytes().to_vec())
    }

    pub(crate) fn read<T: Replicate>(&self, bytes: &[u8]) -> Option<T> {
        let (info, mut words) =
            (&self.0.components()[self.0.component_id::<T>()?.index()], Vec::new());
        info.decode(None, &mut BitReader::new(bytes), &mut words, &mut |_, _| ()).ok()?;
        Some(self.0.read_words(&words, &|_| true))
    }
}
