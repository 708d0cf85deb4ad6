//! A frame as a task graph: input, physics, AI and particles, with sound alongside.

#[path = "../src/frame_graph.rs"]
pub mod frame_graph;

fn main() -> std::process::ExitCode {
    desk_examples::run_tool(frame_graph::run)
}
