//! The report that a run prints at its end.

use std::fmt;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

/// Named values, in the order in which they were set. A report prints with one value to a line, and
/// serialises as one object.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(transparent)]
pub struct Report(Map<String, Value>);

impl Report {
    /// Adds or replaces a value. A value that JSON cannot hold, such as NaN, becomes null.
    pub fn set(&mut self, name: &str, value: impl Serialize) -> &mut Self {
        self.0.insert(name.to_owned(), serde_json::to_value(value).unwrap_or_default());
        self
    }

    /// The value with this name, if there is one and it is a `T`.
    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        T::deserialize(self.0.get(name)?).ok()
    }

    /// The whole report as one line of JSON.
    pub fn to_json(&self) -> String {
        Value::Object(self.0.clone()).to_string()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        /// A longer list is cut short.
        const SHOWN: usize = 8;

        let Self(values) = self;
        let width = values.keys().map(String::len).max().unwrap_or(0);
        for (name, value) in values {
            write!(f, "{name:width$}  ")?;
            match value {
                Value::String(text) => writeln!(f, "{text}")?,
                Value::Array(items) if items.len() > SHOWN => {
                    writeln!(f, "{} and {} more", Value::from(&items[..SHOWN]), items.len() - SHOWN)?;
                }
                value => writeln!(f, "{value}")?,
            }
        }
        Ok(())
    }
}
