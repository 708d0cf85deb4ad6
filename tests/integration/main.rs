//! One binary, with a folder for each subject and a file for each behaviour.

mod drawing;
mod fields;
mod games;
mod history;
mod input;
mod kernel;
mod layers;
#[cfg(feature = "levels")]
mod levels;
mod manual;
mod modelling;
mod platforms;
mod runtime;
mod sound;
mod space;
mod support;
mod tasks;
