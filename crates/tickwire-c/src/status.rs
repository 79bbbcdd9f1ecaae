//! What a call returns, and the message of a failure.

use std::cell::RefCell;
use std::ffi::c_char;
use std::panic::{AssertUnwindSafe, catch_unwind};

use tickwire_engine::Error;

use crate::arguments::CText;

/// What every call returns. Below zero it has failed, and `tw_error` says why.
pub type tw_status = i32;

/// The call did its work.
pub const TW_OK: tw_status = 0;
/// No failure: there is no such component, input or event.
pub const TW_NONE: tw_status = 1;
/// An argument is null or makes no sense.
pub const TW_BAD_ARGUMENT: tw_status = -1;
/// The world has been closed, or is a step's and that step is over.
pub const TW_STALE_HANDLE: tw_status = -2;
/// A struct or an array is not as large as it must be.
pub const TW_WRONG_SIZE: tw_status = -3;
/// Inside a step, only the step's own world can be used, and not for this.
pub const TW_IN_CALLBACK: tw_status = -4;
/// This end cannot do that, as when a client spawns outside its step.
pub const TW_WRONG_END: tw_status = -5;
/// The entity does not exist.
pub const TW_NO_ENTITY: tw_status = -6;
/// The call was sound and could not be carried out, as for a port that is taken.
pub const TW_FAILED: tw_status = -7;
/// A bug in Tickwire. The world can now only be closed.
pub const TW_INTERNAL: tw_status = -8;

pub(crate) struct Failure(pub(crate) tw_status, pub(crate) String);

impl Failure {
    pub(crate) fn argument(message: impl Into<String>) -> Self {
        Self(TW_BAD_ARGUMENT, message.into())
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::Argument(_) => TW_BAD_ARGUMENT,
            Error::Size { .. } => TW_WRONG_SIZE,
            Error::Needs(_) => TW_WRONG_END,
            Error::NoSuchEntity(_) => TW_NO_ENTITY,
            Error::Failed(_) => TW_FAILED,
        };
        Self(status, error.to_string())
    }
}

/// What a call can give when it has not failed.
pub(crate) trait Success {
    fn status(self) -> tw_status;
}

impl Success for () {
    fn status(self) -> tw_status {
        TW_OK
    }
}

/// Whether something was found.
impl Success for bool {
    fn status(self) -> tw_status {
        if self { TW_OK } else { TW_NONE }
    }
}

thread_local! {
    static MESSAGE: RefCell<CText> = const { RefCell::new(CText::EMPTY) };
}

/// Runs the body of a call, from which no panic gets out.
pub(crate) fn guard<S: Success>(call: impl FnOnce() -> Result<S, Failure>) -> tw_status {
    let Failure(status, message) = match catch_unwind(AssertUnwindSafe(call)) {
        Ok(Ok(success)) => return success.status(),
        Ok(Err(failure)) => failure,
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or_default();
            Failure(TW_INTERNAL, format!("Tickwire has a bug: {text}"))
        }
    };
    // A thread that is ending has nowhere to keep it.
    _ = MESSAGE.try_with(|it| it.borrow_mut().set(&message));
    status
}

/// Why this thread's last failed call failed. It is never null, and lasts until the next failure.
#[unsafe(no_mangle)]
pub extern "C" fn tw_error() -> *const c_char {
    MESSAGE.try_with(|it| it.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status_with_its_message() {
        assert_eq!(guard::<()>(|| panic!("out of {}", 1 + 1)), TW_INTERNAL);
        assert_eq!(
            unsafe { std::ffi::CStr::from_ptr(tw_error()) },
            c"Tickwire has a bug: out of 2"
        );
    }
}
