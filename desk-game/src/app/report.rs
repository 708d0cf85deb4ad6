//! What a run found.

use std::fmt;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

/// Named values, in the order in which they were set. It prints as one to a line, and serialises as
/// one object.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(transparent)]
pub struct Report(Map<String, Value>);

impl Report {
    /// Adds or replaces a value. One that JSON cannot hold, such as NaN, becomes null.
    pub fn set(&mut self, name: &str, value: impl Serialize) -> &mut Self {
        self.0.insert(name.to_owned(), serde_json::to_value(value).unwrap_or_default());
        self
    }

    /// The value with this name, if there is one and it is a `T`.
    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        T::deserialize(self.0.get(name)?).ok()
    }

    /// The whole of it on one line.
    pub fn to_json(&self) -> String {
        Value::Object(self.0.clone()).to_string()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 8;
        let width = self.0.keys().map(String::len).max().unwrap_or(0);
        self.0.iter().try_for_each(|(name, value)| match value {
            Value::String(text) => writeln!(f, "{name:width$}  {text}"),
            Value::Array(all) if all.len() > SHOWN => {
                writeln!(f, "{name:width$}  {} and {} more", Value::from(&all[..SHOWN]), all.len() - SHOWN)
            }
            value => writeln!(f, "{name:width$}  {value}"),
        })
    }
}
