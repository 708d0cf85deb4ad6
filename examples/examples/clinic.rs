//! How many doctors a clinic needs: a sweep over staffing, with a CSV file and plots.

#[path = "../src/clinic/mod.rs"]
pub mod clinic;

fn main() -> std::process::ExitCode {
    desk_examples::run_tool(clinic::run)
}
