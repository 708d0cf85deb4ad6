//! A queue for some servers, beside what theory says of it.

#[path = "../src/queueing.rs"]
pub mod queueing;

fn main() -> std::process::ExitCode {
    desk_examples::run_tool(queueing::run)
}
