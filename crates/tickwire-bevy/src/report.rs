//! Errors that have no caller to go to.

/// For what a game cannot handle where it happens, such as a value past its length limit.
pub(crate) fn report<T>(result: Result<T, impl std::fmt::Display>) -> Option<T> {
    result.inspect_err(|error| tracing::error!("{error}")).ok()
}
