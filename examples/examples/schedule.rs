//! Schedules a task graph from an STG or DOT file, and draws its Gantt chart.

#[path = "../src/schedule/mod.rs"]
pub mod schedule;

fn main() -> std::process::ExitCode {
    desk_examples::run_tool(schedule::run)
}
