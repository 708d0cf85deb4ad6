//! Carries an error from one rank to the others, so that it is equal on all of them.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::wire::{self, intern};
use crate::base::error::Culprit;
use crate::base::{Error, Fault, Id, Time};

/// A mistake in how ranks are used.
pub(crate) fn mistake(cause: String) -> Error {
    Error::new(Fault::Ranks { cause }, Time::ZERO, None)
}

pub(crate) fn to_bytes(error: &Error) -> Vec<u8> {
    let culprit = error.culprit().map(|culprit| (culprit.id, culprit.kind.into(), culprit.handling.into()));
    let mut bytes = Vec::new();
    wire::put(&mut bytes, &Carried { fault: error.fault().clone(), time: error.time(), culprit });
    bytes
}

/// Takes what [`to_bytes`] wrote off the front of `bytes`.
pub(crate) fn read(bytes: &mut &[u8]) -> Error {
    let Carried { fault, time, culprit } = wire::take(bytes);
    let culprit =
        culprit.map(|(id, kind, handling)| Culprit { id, kind: intern(&kind), handling: intern(&handling) });
    Error::new(fault, time, culprit)
}

#[derive(Serialize, Deserialize)]
struct Carried {
    #[serde(with = "CarriedFault")]
    fault: Fault,
    time: Time,
    /// The object, its kind and its handler.
    culprit: Option<(Id, String, String)>,
}

/// Serde would borrow a field that is spelled `&str` from the bytes.
type Name = &'static str;

/// The variants of [`Fault`], which has no serde form of its own because that would be part of the API.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Fault")]
enum CarriedFault {
    InThePast {
        requested: Time,
    },
    TimeOverflow,
    BadRate,
    ZeroPeriod,
    NoSampleHandler,
    UnregisteredKind {
        type_name: String,
    },
    Unhandled {
        target: String,
        message: String,
    },
    EndlessInstant {
        other: String,
        limit: u32,
    },
    ForeignTimer {
        owner: String,
    },
    Undeclared {
        #[serde(deserialize_with = "name")]
        verb: Name,
        type_name: String,
    },
    BrokenLookahead {
        target: String,
        delay: Duration,
        lookahead: Duration,
    },
    OutsideLookahead {
        action: String,
        fix: String,
    },
    ParentCycle {
        parent: String,
    },
    BadDistribution {
        distribution: String,
    },
    LimitReached {
        #[serde(deserialize_with = "name")]
        what: Name,
        limit: usize,
        #[serde(deserialize_with = "name")]
        fix: Name,
    },
    BadDefinition {
        #[serde(deserialize_with = "name")]
        kind: Name,
        problem: String,
    },
    File {
        #[serde(serialize_with = "readable_path")]
        path: Option<PathBuf>,
        cause: String,
    },
    Diverged {
        matched: Time,
    },
    NotDeterministic {
        #[serde(deserialize_with = "name")]
        rerun: Name,
    },
    OutOfHistory {
        requested: Time,
    },
    ForeignSnapshot,
    Ranks {
        cause: String,
    },
    Game {
        message: String,
    },
    Panicked {
        message: String,
    },
}

fn name<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Name, D::Error> {
    String::deserialize(deserializer).map(|text| intern(&text))
}

/// Serde refuses a path that is not UTF-8.
fn readable_path<S: serde::Serializer>(path: &Option<PathBuf>, serializer: S) -> Result<S::Ok, S::Error> {
    path.as_ref().map(|path| path.to_string_lossy()).serialize(serializer)
}
