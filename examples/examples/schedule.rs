//! Schedules a task graph from an STG or DOT file, and draws its Gantt chart.

fn main() -> std::process::ExitCode {
    desk_examples::run_tool(desk_examples::schedule::run)
}
