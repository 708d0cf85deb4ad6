//! How a kind outlives its saved form.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::format::Loaded;
use crate::object::{Kind, Object};

impl<T: Object> Kind<T> {
    /// The version of this kind's saved form, which is 1 unless it says otherwise. Raise it for a change that
    /// serde's `default` and `alias` cannot bridge, and [migrate](Self::migrate) the earlier versions.
    ///
    /// A journal that was recorded with another version still plays, although its digests may not match.
    pub fn version(&mut self, version: u32) -> &mut Self {
        self.form().set_version(version);
        self
    }

    /// Loads an object that was saved under an earlier `version`, by reading an `Old` and converting it.
    /// `Old` must have every field that was saved. To drop one, give it the type `serde::de::IgnoredAny` and
    /// `#[serde(skip_serializing)]`.
    pub fn migrate<Old: Serialize + DeserializeOwned>(
        &mut self,
        version: u32,
        convert: impl Fn(Old) -> Result<T, String> + Send + Sync + 'static,
    ) -> &mut Self {
        self.form().add_migration(version, convert);
        self
    }

    /// Saves state that affects results, but that could be rebuilt from the object's other fields, such as
    /// a solver's warm start. Mark those fields `#[serde(skip)]`. `get` copies them out, and `set` puts them
    /// into a loaded object. They count in the digest.
    ///
    /// Raise `version` whenever `U` changes. A file with any other version loads without `set`, and
    /// [`on_load`](Self::on_load) then rebuilds the tuning.
    pub fn tuning<U: Serialize + DeserializeOwned>(
        &mut self,
        version: u32,
        get: impl Fn(&T) -> U + Send + Sync + 'static,
        set: impl Fn(&mut T, U) -> Result<(), String> + Send + Sync + 'static,
    ) -> &mut Self {
        self.form().set_tuning(version, get, set);
        self
    }

    /// Runs on each object that is read from a save or a journal, to fill in the fields that are not saved.
    /// A load must equal never having stopped, so `hook` should change saved fields and tuning only when the
    /// object [is rebuilt](Loaded::is_rebuilt). To act in the world then, handle [`Rebuilt`](crate::Rebuilt).
    pub fn on_load(&mut self, hook: impl Fn(&mut T, &Loaded) + Send + Sync + 'static) -> &mut Self {
        self.form().add_load_hook(hook);
        self
    }
}
