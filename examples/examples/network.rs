//! Simulates a network of routers on all threads, by look-ahead.

fn main() -> std::process::ExitCode {
    desk_examples::run_tool(desk_examples::network::main)
}
