//! The outcomes of several scenarios.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Serialize;
use serde_json::Value;

use super::{Outcomes, table};
use crate::base::Error;

/// Scenarios, each with its [`Outcomes`]. [`Replications::sweep`](super::Replications::sweep) makes it.
#[derive(Clone, Debug, PartialEq)]
pub struct Sweep<S> {
    pub(super) scenarios: Vec<S>,
    pub(super) outcomes: Vec<Outcomes>,
}

impl<S> Sweep<S> {
    pub(super) fn new(scenarios: Vec<S>) -> Self {
        Self { outcomes: vec![Outcomes::new(Vec::new()); scenarios.len()], scenarios }
    }

    /// The outcomes of a sweep that has one scenario.
    pub(crate) fn into_only(mut self) -> Outcomes {
        self.outcomes.remove(0)
    }

    /// Each scenario with its outcomes, in the order in which the scenarios were given.
    pub fn iter(&self) -> impl Iterator<Item = (&S, &Outcomes)> {
        self.scenarios.iter().zip(&self.outcomes)
    }

    /// The outcomes of one scenario.
    pub fn get(&self, scenario: &S) -> Option<&Outcomes>
    where
        S: PartialEq,
    {
        self.iter().find(|(known, _)| *known == scenario).map(|(_, outcomes)| outcomes)
    }

    /// Writes a tidy CSV file, which has one row for each value of each replication of each scenario.
    ///
    /// The columns are the scenario's fields in alphabetical order, and then `replication`, `seed`, `measure`
    /// and `value`. A scenario that is not a struct has one column, `scenario`. Cells are written as by
    /// [`Outcomes::write_csv`].
    pub fn write_csv(&self, path: impl AsRef<Path>) -> Result<(), Error>
    where
        S: Serialize,
    {
        const OWN_COLUMNS: [&str; 4] = ["replication", "seed", "measure", "value"];
        let path = path.as_ref();
        let fail = |cause: String| Error::file(Some(path), cause);
        let fields: Result<Vec<_>, _> = self.scenarios.iter().map(fields_of).collect();
        let fields = fields.map_err(|error| fail(format!("a scenario cannot be written: {error}")))?;
        let columns: BTreeSet<&str> = fields.iter().flat_map(BTreeMap::keys).map(String::as_str).collect();
        if let Some(name) = OWN_COLUMNS.iter().find(|name| columns.contains(*name)) {
            return Err(fail(format!("the file has its own column `{name}`; rename the scenario's field")));
        }

        let mut rows = vec![columns.iter().chain(&OWN_COLUMNS).map(|name| table::text(name)).collect()];
        for (fields, outcomes) in fields.iter().zip(&self.outcomes) {
            let scenario: Vec<String> = columns.iter().map(|name| cell(fields.get(*name))).collect();
            for (index, run) in outcomes.runs().iter().enumerate() {
                for (name, value) in &run.values {
                    let mut row = scenario.clone();
                    row.extend([(index + 1).to_string(), table::seed(run.seed)]);
                    row.extend([table::text(name), table::number(*value)]);
                    rows.push(row);
                }
            }
        }
        table::write(path, rows)
    }
}

fn fields_of(scenario: &impl Serialize) -> serde_json::Result<BTreeMap<String, Value>> {
    Ok(match serde_json::to_value(scenario)? {
        Value::Object(fields) => fields.into_iter().collect(),
        other => BTreeMap::from([("scenario".to_owned(), other)]),
    })
}

fn cell(field: Option<&Value>) -> String {
    match field {
        None | Some(Value::Null) => String::new(),
        Some(Value::String(text)) => table::text(text),
        Some(other) => other.to_string(),
    }
}
