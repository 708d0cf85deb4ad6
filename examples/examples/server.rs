//! A dedicated server, which sleeps until its next event or input.

#[path = "../src/server.rs"]
pub mod server;

fn main() -> std::process::ExitCode {
    desk_examples::run_tool(server::run)
}
