//! The thread that iroh runs on.

use std::sync::mpsc;
use std::time::Duration;

use crate::P2pError;

const LAST_WORK: Duration = Duration::from_secs(1);

/// Unlike tokio's own, it can be waited for and dropped inside a runtime that the game has.
pub(crate) struct Runtime(Option<tokio::runtime::Runtime>);

impl Runtime {
    pub(crate) fn new(threads: usize) -> Result<Self, P2pError> {
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        let runtime =
            builder.worker_threads(threads).thread_name("tickwire p2p").enable_all().build();
        runtime.map(|it| Self(Some(it))).map_err(P2pError::start)
    }

    pub(crate) fn handle(&self) -> &tokio::runtime::Handle {
        self.0.as_ref().expect("it is taken only on drop").handle()
    }

    /// Lets it run on, apart from its owner, for one last piece of work.
    pub(crate) fn end_with(&mut self, work: impl Future<Output = ()> + Send + 'static) {
        let rest = Self(self.0.take());
        let finish = move || {
            rest.handle().block_on(async { tokio::time::timeout(LAST_WORK, work).await.ok() })
        };
        std::thread::Builder::new().spawn(finish).ok();
    }

    pub(crate) fn wait<T: Send + 'static>(
        &self,
        work: impl Future<Output = Result<T, P2pError>> + Send + 'static,
    ) -> Result<T, P2pError> {
        let (sender, receiver) = mpsc::channel();
        self.handle().spawn(async move { sender.send(work.await).ok() });
        receiver.recv().map_err(P2pError::start)?
    }
}

impl Drop for Runtime {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(tokio::runtime::Runtime::shutdown_background);
    }
}
