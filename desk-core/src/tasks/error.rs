//! The errors of task graphs.

/// Why a graph did not run, or ran only in part.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum GraphError {
    /// Each of these tasks waits for the one before it, and the first waits for the last. Nothing was run.
    #[error("these tasks wait for each other in a cycle: {}", .0.join(" -> "))]
    Cycle(Vec<String>),
    /// A task panicked. The tasks that depend on it were skipped, and all others were run.
    #[error("the task `{task}` panicked: {message}")]
    #[non_exhaustive]
    Panicked {
        /// The task's name.
        task: String,
        /// The panic's message.
        message: String,
    },
}
