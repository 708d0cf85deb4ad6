//! The custom properties of a map, a layer, a tile or an object, and errors that name their owner.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::base::{Error, Result};

/// Custom properties. Letter case does not count in their names.
#[derive(Clone, Debug)]
pub struct Properties {
    pub(super) file: Arc<Path>,
    /// Whose they are, as an error says it.
    pub(super) owner: String,
    /// By their names in lower case.
    pub(super) values: BTreeMap<String, Value>,
}

/// What the properties `solid` and `one_way` say, where they are set.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Solidity {
    pub solid: Option<bool>,
    pub one_way: Option<bool>,
}

impl Properties {
    /// The property `name`, which must be there.
    ///
    /// Numbers, `bool` and `String` read as themselves, a colour as a [`Colour`](desk_gpu::draw::Colour), an
    /// object as its `u32` id, and a list as a `Vec`. Enums and classes read as types that derive `Deserialize`.
    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        self.find(name)?.ok_or_else(|| self.error(format!("it needs the property {name:?}")))
    }

    /// The property `name`, or `default` if there is none. A value of the wrong type is still an error.
    pub fn get_or<T: DeserializeOwned>(&self, name: &str, default: T) -> Result<T> {
        Ok(self.find(name)?.unwrap_or(default))
    }

    pub(super) fn error(&self, cause: impl Display) -> Error {
        Error::file(&self.file, None, format!("{}: {cause}", self.owner))
    }

    fn find<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let Some(value) = self.values.get(&name.to_lowercase()).filter(|value| !value.is_null()) else {
            return Ok(None);
        };
        let wrong = |cause| self.error(format!("its property {name:?} is wrong: {cause}"));
        T::deserialize(value).map(Some).map_err(wrong)
    }

    /// Takes those of `parent`'s properties that are not set here.
    pub(super) fn inherit(&mut self, parent: &Self) {
        for (name, value) in &parent.values {
            self.values.entry(name.clone()).or_insert_with(|| value.clone());
        }
    }

    pub(super) fn solidity(&self) -> Result<Solidity> {
        Ok(Solidity { solid: self.find("solid")?, one_way: self.find("one_way")? })
    }
}

impl Solidity {
    /// What is not set here is as for `outer`.
    pub fn or(self, outer: Self) -> Self {
        Self { solid: self.solid.or(outer.solid), one_way: self.one_way.or(outer.one_way) }
    }

    /// Whether its owner is solid, with or without collision shapes.
    pub fn is_on(self) -> bool {
        self.solid.unwrap_or(self.is_one_way())
    }

    /// Whether its owner is not solid, in spite of any collision shapes.
    pub fn is_off(self) -> bool {
        self.solid == Some(false)
    }

    pub fn is_one_way(self) -> bool {
        self.one_way == Some(true)
    }
}
