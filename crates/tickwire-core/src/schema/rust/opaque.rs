//! Fields that are sent as the bytes that serde gives them.

use std::marker::PhantomData;

use super::{Options, Problem, Scope, Shape, WordReader, WordWriter};
use crate::schema::words::ValueRefusal;

/// Low, because a recursive type takes a stack frame for each byte that a peer sends.
const DEFAULT_MAX_BYTES: usize = 1024;

#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be sent with `#[replicate(serde)]`",
    note = "turn on Tickwire's feature `serde`, and give the type `Serialize`, `Deserialize` and \
            `Default`"
)]
pub trait SerdeField: Sized {
    /// Says whether it worked.
    fn serialize(&self, write: &mut dyn FnMut(u8)) -> bool;

    /// Bytes that are not a value give the default.
    fn deserialize(bytes: &[u8]) -> Self;
}

#[cfg(feature = "serde")]
impl<T: serde::Serialize + serde::de::DeserializeOwned + Default> SerdeField for T {
    fn serialize(&self, write: &mut dyn FnMut(u8)) -> bool {
        struct Sink<'a>(&'a mut dyn FnMut(u8));

        impl Extend<u8> for Sink<'_> {
            fn extend<I: IntoIterator<Item = u8>>(&mut self, bytes: I) {
                bytes.into_iter().for_each(&mut self.0);
            }
        }

        postcard::to_extend(self, Sink(write)).is_ok()
    }

    fn deserialize(bytes: &[u8]) -> Self {
        postcard::from_bytes(bytes).unwrap_or_default()
    }
}

/// Stands where the derive would name a field's own `Replicate`.
#[doc(hidden)]
#[derive(Debug)]
pub struct Serde<T>(PhantomData<T>);

fn max_bytes(options: &Options) -> usize {
    options.max_len.unwrap_or(DEFAULT_MAX_BYTES)
}

#[doc(hidden)]
impl<T> Serde<T> {
    pub const WORDS: usize = 1;
    pub const IS_ENTITY: bool = false;

    pub fn shape(options: &Options, scope: &mut Scope) -> Result<Shape, Problem> {
        Ok(scope.bytes(&options.max_len(max_bytes(options)), false))
    }

    pub fn write_words(value: &T, options: &Options, out: &mut WordWriter)
    where
        T: SerdeField,
    {
        let (start, limit, mut len) = (out.words.len(), max_bytes(options), 0);
        out.word(0);
        let worked = value.serialize(&mut |byte| {
            if len % 8 == 0 {
                out.word(0);
            }
            out.words[start + 1 + len / 8] |= i64::from(byte) << (len % 8 * 8);
            len += 1;
        });
        if worked && len <= limit {
            out.words[start] = len as i64;
            return;
        }
        // Part of the bytes would be of no use, so none are kept.
        out.words.truncate(start + 1);
        let failed = ValueRefusal::Other("holds a value that serde could not write");
        out.refuse(start, if worked { ValueRefusal::TooLong { len, limit } } else { failed });
    }

    pub fn read_words(options: &Options, input: &mut WordReader) -> T
    where
        T: SerdeField,
    {
        T::deserialize(&input.bytes(max_bytes(options)))
    }
}
