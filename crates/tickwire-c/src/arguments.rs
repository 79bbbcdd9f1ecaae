//! Checks what C passes, and turns it into Rust's types.

use std::ffi::{CStr, c_char, c_void};
use std::slice;

use tickwire_engine::{Entity, PlayerId};

use crate::{Failure, TW_WRONG_SIZE, tw_entity, tw_player};

/// A larger `size` is taken for one that was never set.
const MAX_OPTIONS_BYTES: usize = 4096;

/// Text that C is lent.
pub(crate) struct CText(Vec<u8>);

impl CText {
    pub(crate) const EMPTY: Self = Self(Vec::new());

    pub(crate) fn set(&mut self, text: &str) -> *const c_char {
        self.0.clear();
        self.0.extend(text.bytes().map(|byte| if byte == 0 { b' ' } else { byte }).chain([0]));
        self.as_ptr()
    }

    pub(crate) fn as_ptr(&self) -> *const c_char {
        if self.0.is_empty() { c"".as_ptr() } else { self.0.as_ptr().cast() }
    }
}

pub(crate) fn entity(id: tw_entity) -> Option<Entity> {
    (id != 0).then(|| Entity::from_bits(id))
}

pub(crate) fn some_entity(id: tw_entity) -> Result<Entity, Failure> {
    entity(id).ok_or_else(|| Failure::argument("the entity is 0, which names none"))
}

pub(crate) fn player(id: tw_player) -> Option<PlayerId> {
    (id != 0).then_some(PlayerId(id))
}

pub(crate) fn some_player(id: tw_player) -> Result<PlayerId, Failure> {
    player(id).ok_or_else(|| Failure::argument("the player is 0, which names none"))
}

/// The choice that a constant stands for.
pub(crate) fn choice<T: Copy>(name: &str, value: u32, choices: &[(u32, T)]) -> Result<T, Failure> {
    let found = choices.iter().find(|choice| choice.0 == value).map(|choice| choice.1);
    found.ok_or_else(|| {
        Failure::argument(format!("`{name}` is {value}, which is not one of its constants"))
    })
}

fn check<T>(name: &str, pointer: *const T, count: usize) -> Result<(), Failure> {
    if pointer.is_null() || !pointer.is_aligned() {
        return Err(Failure::argument(format!("`{name}` is null or not aligned")));
    }
    if count.checked_mul(size_of::<T>()).is_none_or(|bytes| bytes > isize::MAX as usize) {
        return Err(Failure(TW_WRONG_SIZE, format!("`{name}` cannot be that large")));
    }
    Ok(())
}

/// An empty array may be null.
pub(crate) unsafe fn array<'a, T>(
    name: &str,
    first: *const T,
    count: usize,
) -> Result<&'a [T], Failure> {
    if count == 0 {
        return Ok(&[]);
    }
    check(name, first, count).map(|()| unsafe { slice::from_raw_parts(first, count) })
}

pub(crate) unsafe fn array_mut<'a, T>(
    name: &str,
    first: *mut T,
    count: usize,
) -> Result<&'a mut [T], Failure> {
    if count == 0 {
        return Ok(&mut []);
    }
    check(name, first, count).map(|()| unsafe { slice::from_raw_parts_mut(first, count) })
}

pub(crate) unsafe fn bytes<'a>(
    name: &str,
    first: *const c_void,
    size: usize,
) -> Result<&'a [u8], Failure> {
    unsafe { array(name, first.cast(), size) }
}

pub(crate) unsafe fn bytes_mut<'a>(
    name: &str,
    first: *mut c_void,
    size: usize,
) -> Result<&'a mut [u8], Failure> {
    unsafe { array_mut(name, first.cast(), size) }
}

pub(crate) unsafe fn out<'a, T>(name: &str, pointer: *mut T) -> Result<&'a mut T, Failure> {
    check(name, pointer, 1).map(|()| unsafe { &mut *pointer })
}

/// Null and empty both give `None`.
pub(crate) unsafe fn text<'a>(
    name: &str,
    pointer: *const c_char,
) -> Result<Option<&'a str>, Failure> {
    let text = if pointer.is_null() { c"" } else { unsafe { CStr::from_ptr(pointer) } };
    let text = text.to_str().map_err(|_| Failure::argument(format!("`{name}` is not UTF-8")))?;
    Ok(Some(text).filter(|text| !text.is_empty()))
}

pub(crate) unsafe fn some_text<'a>(name: &str, pointer: *const c_char) -> Result<&'a str, Failure> {
    unsafe { text(name, pointer) }?
        .ok_or_else(|| Failure::argument(format!("`{name}` is null or empty")))
}

/// The `size` that a `T` starts with. It may be that of a later header's `T`, which is longer.
pub(crate) unsafe fn own_size<T>(name: &str, pointer: *const T) -> Result<usize, Failure> {
    check(name, pointer, 1)?;
    let size = unsafe { *pointer.cast::<usize>() };
    if !(size_of::<T>()..=MAX_OPTIONS_BYTES).contains(&size) {
        let message =
            format!("the `size` of `{name}` is {size}; set it to the `sizeof` of its struct");
        return Err(Failure(TW_WRONG_SIZE, message));
    }
    Ok(size)
}

/// An array of structs that start with their size. What a later header has added must be zero.
pub(crate) unsafe fn sized_array<'a, T>(
    name: &str,
    mut next: *const T,
    count: usize,
) -> Result<Vec<&'a T>, Failure> {
    let read = |_| unsafe {
        let whole = bytes(name, next.cast(), own_size(name, next)?)?;
        if whole[size_of::<T>()..].iter().any(|&byte| byte != 0) {
            let message = format!("`{name}` sets a member that this older library does not know");
            return Err(Failure(TW_WRONG_SIZE, message));
        }
        Ok(&*std::mem::replace(&mut next, whole.as_ptr_range().end.cast()))
    };
    (0..count).map(read).collect()
}
