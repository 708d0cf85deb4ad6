//! `--audio` and `--mute`, which give way to a game's own flags of those names.

use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, value_parser};

// These differ from the flags' names, which a game's own flags may have as their ids.
const AUDIO: &str = "desk.audio";
const MUTE: &str = "desk.mute";

/// The [options](crate::Options::sound) that concern sound.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Flags {
    /// `--audio`: write the run's sound to this WAV file.
    pub audio: Option<PathBuf>,
    /// `--mute`: open no sound device.
    pub mute: bool,
}

/// Whether the command or one of its subcommands already has this long flag.
fn has_flag(command: &Command, name: &str) -> bool {
    let is_named = |arg: &Arg| {
        arg.get_long() == Some(name) || arg.get_all_aliases().is_some_and(|aliases| aliases.contains(&name))
    };
    command.get_arguments().any(is_named) || command.get_subcommands().any(|inner| has_flag(inner, name))
}

impl Args for Flags {
    fn augment_args(mut command: Command) -> Command {
        if !has_flag(&command, "audio") {
            let audio =
                Arg::new(AUDIO).long("audio").value_name("F.wav").value_parser(value_parser!(PathBuf));
            command =
                command.arg(audio.global(true).help("Write the run's sound, from its start to its end"));
        }
        if !has_flag(&command, "mute") {
            let mute = Arg::new(MUTE).long("mute").action(ArgAction::SetTrue);
            command = command.arg(mute.global(true).help("Play no sound"));
        }
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Flags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut flags = Self::default();
        flags.update_from_arg_matches(matches)?;
        Ok(flags)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        if let Ok(Some(path)) = matches.try_get_one::<PathBuf>(AUDIO) {
            self.audio = Some(path.clone());
        }
        if let Ok(Some(true)) = matches.try_get_one(MUTE) {
            self.mute = true;
        }
        Ok(())
    }
}
