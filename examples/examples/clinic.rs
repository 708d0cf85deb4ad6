//! How many doctors a clinic needs: a sweep over staffing, with a CSV file and plots.

fn main() -> std::process::ExitCode {
    desk_examples::run_tool(desk_examples::clinic::run)
}
