//! One binary, with a folder for each subject and a file for each behaviour.

mod fields;
mod games;
mod history;
mod kernel;
mod layers;
mod manual;
mod modelling;
mod runtime;
mod sound;
mod space;
mod support;
mod tasks;
