//! A queue for some servers, beside what theory says of it.

fn main() -> std::process::ExitCode {
    desk_examples::run_tool(desk_examples::queueing::run)
}
