//! A longest common subsequence, as a wavefront of blocks.

#[path = "../src/alignment.rs"]
pub mod alignment;

fn main() -> std::process::ExitCode {
    desk_examples::run_tool(alignment::run)
}
