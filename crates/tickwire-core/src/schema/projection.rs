//! Reads and writes this end's Rust types in the words of another version's schema.

use std::cell::Cell;

use super::blend::Sum;
use super::options::Options;
use super::plan::{Plan, Toward};
use super::scope::Problem;
use super::shape::{Member, Shape};
use super::words::{WordReader, WordWriter};
use super::{ComponentId, Layout, MessageId, Replicate, Schema, SchemaConflict, ValueError};
use crate::Entity;

/// A scratch buffer that grew past this is not kept.
const KEPT_SCRATCH_WORDS: usize = 1 << 14;

/// One type as the server, or a save, has it, seen as this end's Rust type.
#[derive(Clone, Debug)]
pub(crate) struct LayoutProjection {
    server: Layout,
    local: Layout,
    /// To the local type and back; `None` when the words are the same.
    plans: Option<Box<(Plan, Plan)>>,
}

impl LayoutProjection {
    /// The types' own names need not match.
    pub(crate) fn new(server: &Layout, local: &Layout) -> Result<Self, SchemaConflict> {
        let plan = |from: &Layout, to: &Layout, toward| {
            Plan::new(&comparable(from, to), &comparable(to, from), toward).map_err(|problem| {
                let Problem { path: field, cause } = problem.within(local.name());
                SchemaConflict { field, cause }
            })
        };
        let inward = plan(server, local, Toward::Local)?;
        let plans = match inward.is_identity {
            true => None,
            false => Some(Box::new((inward, plan(local, server, Toward::Server)?))),
        };
        Ok(Self { server: server.clone(), local: local.clone(), plans })
    }

    /// Whether both ends give a value the same words.
    pub(crate) fn is_identity(&self) -> bool {
        self.plans.is_none()
    }

    /// Reads the local type, which `T` must be, from any of the server's words.
    #[inline]
    pub(crate) fn read<T: Replicate>(&self, words: &[i64], exists: &dyn Fn(Entity) -> bool) -> T {
        if self.is_identity() {
            return self.local.read(words, exists);
        }
        self.read_from(WordReader { exists, ..WordReader::new(words) })
    }

    /// Reads the value at `fraction` of the way from one to the other; past 1 it extrapolates.
    /// It is not quantized again, so that slow movement is drawn smoothly whatever the step.
    pub(crate) fn read_blended<T: Replicate>(
        &self,
        from: &[i64],
        to: &[i64],
        fraction: f64,
        exists: &dyn Fn(Entity) -> bool,
    ) -> T {
        let mut sum = Sum::blend(from, to, fraction);
        with_scratch(&BLENDED, |words| {
            sum.write(&self.server.shape, &mut WordWriter::loose(words));
            self.read_from(WordReader { exists, loose: true, ..WordReader::new(words) })
        })
    }

    fn read_from<T: Replicate>(&self, mut input: WordReader) -> T {
        let Some((inward, _)) = self.plans.as_deref() else {
            return T::read_words(&Options::NONE, &mut input);
        };
        with_scratch(&CONVERTED, |words| {
            inward.run(&mut input, &mut WordWriter::loose(words));
            T::read_words(&Options::NONE, &mut WordReader { words, loose: true, ..input })
        })
    }

    /// As [`Layout::write`], from the local type into the server's words.
    #[inline]
    pub(crate) fn write<T: Replicate>(
        &self,
        value: &T,
        out: &mut Vec<i64>,
    ) -> Result<u32, ValueError> {
        let Some((_, outward)) = self.plans.as_deref() else { return self.local.write(value, out) };
        with_scratch(&CONVERTED, |words| {
            let mut loose = WordWriter::loose(words);
            value.write_words(&Options::NONE, &mut loose);
            let adjusted = self.local.finish(loose, 0)?;
            let start = out.len();
            let mut writer = WordWriter { adjusted, ..WordWriter::new(out) };
            outward.run(&mut WordReader { loose: true, ..WordReader::new(words) }, &mut writer);
            self.server.finish(writer, start)
        })
    }

    /// Appends the local type's words for a value in the server's words.
    pub(crate) fn to_local_words(&self, words: &[i64], out: &mut Vec<i64>) {
        match self.plans.as_deref() {
            Some((inward, _)) => inward.run(&mut WordReader::new(words), &mut WordWriter::new(out)),
            None => out.extend_from_slice(words),
        }
    }
}

/// `Health(u8)` has the one field `value`, and so matches a struct that has that field or none.
fn comparable(layout: &Layout, other: &Layout) -> Shape {
    let members = other.shape.members();
    let takes_value = members.is_empty() || members.iter().any(|member| &*member.name == "value");
    let is_wrapped = !layout.shape.is_struct() && other.shape.is_struct() && takes_value;
    let wrapped = is_wrapped.then(|| Shape::record([Member::new("value", layout.shape.clone())]));
    wrapped.and_then(Result::ok).unwrap_or_else(|| layout.shape.clone())
}

impl Layout {
    /// Reads a [blend](Self::blend) as `T`, the type described, without quantizing it again.
    pub(crate) fn read_blended<T: Replicate>(
        &self,
        from: &[i64],
        to: &[i64],
        fraction: f64,
        exists: &dyn Fn(Entity) -> bool,
    ) -> T {
        with_scratch(&BLENDED, |words| {
            Sum::blend(from, to, fraction).write(&self.shape, &mut WordWriter::loose(words));
            let mut input = WordReader { exists, loose: true, ..WordReader::new(words) };
            T::read_words(&Options::NONE, &mut input)
        })
    }
}

// Reading takes `&self` and must not allocate, and a client must stay `Sync`.
thread_local! {
    static BLENDED: Cell<Vec<i64>> = const { Cell::new(Vec::new()) };
    static CONVERTED: Cell<Vec<i64>> = const { Cell::new(Vec::new()) };
}

fn with_scratch<R>(
    scratch: &'static std::thread::LocalKey<Cell<Vec<i64>>>,
    work: impl FnOnce(&mut Vec<i64>) -> R,
) -> R {
    let mut words = scratch.take();
    let result = work(&mut words);
    words.clear();
    words.shrink_to(KEPT_SCRATCH_WORDS);
    scratch.set(words);
    result
}

/// The server's schema seen as this end's. Every id that goes in or comes out is the server's.
#[derive(Clone, Debug)]
pub(crate) struct Projection {
    local: Schema,
    /// By local id.
    components: Vec<Option<(ComponentId, LayoutProjection)>>,
    messages: Vec<Option<(MessageId, LayoutProjection)>>,
}

impl Projection {
    pub(crate) fn new(server: &Schema, local: &Schema) -> Result<Self, SchemaConflict> {
        let components = local.components().iter().map(|info| {
            let Some(id) = server.component_named(info.name()) else { return Ok(None) };
            Ok(Some((id, LayoutProjection::new(&server.components()[id.index()], info)?)))
        });
        let messages = local.messages().iter().map(|info| {
            let Some(id) = server.message_named(info.name()) else { return Ok(None) };
            Ok(Some((id, LayoutProjection::new(&server.messages()[id.index()], info)?)))
        });
        Ok(Self {
            local: local.clone(),
            components: components.collect::<Result<_, _>>()?,
            messages: messages.collect::<Result<_, _>>()?,
        })
    }

    /// `None` unless both ends have the component.
    #[inline]
    pub(crate) fn component<T: 'static>(&self) -> Option<(ComponentId, &LayoutProjection)> {
        let (id, projection) = self.components[self.local.component_id::<T>()?.index()].as_ref()?;
        Some((*id, projection))
    }

    /// `None` unless both ends have the message.
    #[inline]
    pub(crate) fn message<T: 'static>(&self) -> Option<(MessageId, &LayoutProjection)> {
        let (id, projection) = self.messages[self.local.message_id::<T>()?.index()].as_ref()?;
        Some((*id, projection))
    }
}
