//! One Rust type that stands in for every [struct of another language](super::structs).
//!
//! The server and the client find a component or message by its Rust type. For a stand-in they take
//! the one that this thread has selected, so every typed method serves those structs as it is.

use std::any::TypeId;
use std::cell::RefCell;
use std::sync::Arc;

use super::options::Options;
use super::scope::{Problem, Scope};
use super::shape::Shape;
use super::structs::{StructField, StructLayout};
use super::words::{WordReader, WordWriter};
use super::{ComponentId, MessageId, Replicate, Schema};

/// A struct's place in a schema.
#[derive(Debug)]
pub struct StructType {
    pub layout: StructLayout,
    pub component: Option<ComponentId>,
    pub message: Option<MessageId>,
}

impl StructType {
    pub fn component(layout: StructLayout, schema: &Schema) -> Self {
        Self { component: schema.component_named(layout.name()), message: None, layout }
    }

    pub fn message(layout: StructLayout, schema: &Schema) -> Self {
        Self { component: None, message: schema.message_named(layout.name()), layout }
    }
}

thread_local! {
    /// For a [`Struct`], and for a [`StructInput`], which a step reads between components.
    static SELECTED: RefCell<[Option<Arc<StructType>>; 2]> = const { RefCell::new([None, None]) };
    /// The memory of dropped values, so that a steady tick allocates nothing.
    static SPARE: RefCell<Vec<Vec<u8>>> = const { RefCell::new(Vec::new()) };
}

/// A component or message of the selected type.
pub type Struct = StandIn<0>;

/// An input of the selected type.
pub type StructInput = StandIn<1>;

/// The bytes of a struct. It must be used only while its type is selected.
#[derive(Debug)]
pub struct StandIn<const SLOT: usize>(Vec<u8>);

impl<const SLOT: usize> StandIn<SLOT> {
    /// Makes this Rust type stand for `of` on this thread, until the next call.
    pub fn select(of: &Arc<StructType>) {
        SELECTED.with_borrow_mut(|selected| {
            if !selected[SLOT].as_ref().is_some_and(|it| Arc::ptr_eq(it, of)) {
                selected[SLOT] = Some(of.clone());
            }
        });
    }

    #[inline]
    fn selected<R: Default>(read: impl FnOnce(&StructType) -> R) -> R {
        SELECTED.with_borrow(|selected| selected[SLOT].as_deref().map(read).unwrap_or_default())
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    #[inline]
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.0
    }

    pub(crate) fn without(&self, is_cleared: fn(&StructField) -> bool) -> Self {
        let mut copy = self.clone();
        Self::selected(|it| {
            let cleared = it.layout.fields.iter().filter(|field| is_cleared(field));
            cleared.for_each(|field| copy.0[field.span()].fill(0));
        });
        copy
    }

    /// Takes the presses that it lacks from another.
    pub(crate) fn add_presses(&mut self, other: &Self) {
        Self::selected(|it| {
            for span in it.layout.fields.iter().filter(|it| it.is_press).map(StructField::span) {
                if self.0[span.clone()].iter().all(|&byte| byte == 0) {
                    self.0[span.clone()].copy_from_slice(&other.0[span]);
                }
            }
        });
    }
}

/// `None` unless `T` is a stand-in, which is known at compile time.
#[inline(always)]
pub(super) fn selected<T: 'static, R: Default>(read: impl FnOnce(&StructType) -> R) -> Option<R> {
    if TypeId::of::<T>() == TypeId::of::<Struct>() {
        return Some(Struct::selected(read));
    }
    (TypeId::of::<T>() == TypeId::of::<StructInput>()).then(|| StructInput::selected(read))
}

impl<const SLOT: usize> Default for StandIn<SLOT> {
    fn default() -> Self {
        let mut bytes = SPARE.with_borrow_mut(Vec::pop).unwrap_or_default();
        bytes.resize(Self::selected(|it| it.layout.size_bytes), 0);
        Self(bytes)
    }
}

impl<const SLOT: usize> Clone for StandIn<SLOT> {
    fn clone(&self) -> Self {
        let mut copy = Self::default();
        copy.0.clone_from(&self.0);
        copy
    }
}

impl<const SLOT: usize> Drop for StandIn<SLOT> {
    fn drop(&mut self) {
        self.0.clear();
        SPARE.with_borrow_mut(|spare| spare.push(std::mem::take(&mut self.0)));
    }
}

impl<const SLOT: usize> Replicate for StandIn<SLOT> {
    const WORDS: usize = 0;

    fn shape(_: &Options, _: &mut Scope) -> Result<Shape, Problem> {
        Err("stands in for a struct, which is added by its layout".into())
    }

    #[inline]
    fn write_words(&self, _: &Options, out: &mut WordWriter) {
        Self::selected(|it| it.layout.write(&self.0, out));
    }

    #[inline]
    fn read_words(_: &Options, input: &mut WordReader) -> Self {
        let mut value = Self::default();
        Self::selected(|it| it.layout.read(input, &mut value.0));
        value
    }
}
