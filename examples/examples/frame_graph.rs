//! A frame as a task graph: input, physics, AI and particles, with sound alongside.

fn main() -> std::process::ExitCode {
    desk_examples::run_tool(desk_examples::frame_graph::run)
}
