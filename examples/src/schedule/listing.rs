//! What the readers of both formats share: the graph as it was listed, its limits, and costs.

/// The most tasks in a file.
pub const MOST_TASKS: usize = 1_000_000;
/// The most edges in a file.
pub const MOST_EDGES: usize = 10_000_000;

/// Below this, every whole number is exact in an `f64`.
const MOST_EXACT: f64 = 9e15;

/// What is wrong with one line of a file.
pub struct Fault {
    pub line: usize,
    pub cause: String,
}

impl Fault {
    pub fn new(line: usize, cause: impl Into<String>) -> Self {
        Self { line, cause: cause.into() }
    }
}

/// A task graph that has been read and not yet checked for cycles.
pub struct Listing {
    pub tasks: Vec<Task>,
    pub edges: Vec<Edge>,
}

pub struct Task {
    /// What the file's edges call the task. No two tasks have the same id.
    pub id: String,
    /// The task's label, or its id if it has no label.
    pub name: String,
    pub cost: u64,
}

pub struct Edge {
    pub from: u32,
    pub to: u32,
    pub cost: u64,
    pub line: usize,
}

/// The start of a name from a file, safe to print in an error.
pub fn quoted(text: &str) -> String {
    const MOST_LETTERS: usize = 40;
    let start: String = text.chars().take(MOST_LETTERS).flat_map(char::escape_debug).collect();
    if text.chars().nth(MOST_LETTERS).is_some() { start + "..." } else { start }
}

/// A whole number of zero or more, which may be written as `3`, `3.0` or `3e0`.
pub fn whole_number(text: &str) -> Option<u64> {
    if let Ok(number) = text.parse() {
        return Some(number);
    }
    let number: f64 = text.parse().ok()?;
    (number.fract() == 0.0 && (0.0..MOST_EXACT).contains(&number)).then_some(number as u64)
}

/// A cost. With a `scale` it is multiplied and rounded, and without one it must be a whole number.
pub fn cost(text: &str, scale: Option<f64>) -> Result<u64, String> {
    let text = text.trim();
    if let (None, Some(cost)) = (scale, whole_number(text)) {
        return Ok(cost);
    }
    let problem = match text.parse::<f64>() {
        Ok(number) if number >= 0.0 => match scale {
            Some(scale) if number * scale < MOST_EXACT => return Ok((number * scale).round() as u64),
            None if number < MOST_EXACT => {
                "is not a whole number; scale fractions and round them with --scale"
            }
            _ => "is too large; make all costs smaller with --scale",
        },
        _ => "is not a number of zero or more",
    };
    Err(format!("`{}` {problem}", quoted(text)))
}
