//! A dedicated server, which sleeps until its next event or input.

fn main() -> std::process::ExitCode {
    desk_examples::run_tool(desk_examples::server::run)
}
