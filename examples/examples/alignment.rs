//! A longest common subsequence, as a wavefront of blocks.

fn main() -> std::process::ExitCode {
    desk_examples::run_tool(desk_examples::alignment::run)
}
