//! A session's sound: turns the notices of the game and its menu into commands for the file and the output.
//!
//! Invariant: a mixer that is told of a world's speakers and listeners, and then of every notice, plays that world.
//! So a load, a seek and an output that opens late all need the same thing: to be told again.

use std::time::Duration;

use crossbeam_channel::{Sender, TrySendError};
use desk_core::{Effect, Id, Time, World};

use super::SoundOutput;
use super::deck::Pace;
use super::device::{self, Device};
use super::mixer::Volumes;
use super::output::{News, Update};
use super::recording::Recording;
use super::tape::{Action, Command, Splice};
use crate::app::sound::{Bank, Listener, Speaker, Volume};
use crate::app::{Game, Options};
use crate::base::{Clock, Error, Result, printable};
use crate::parts::sound::Notice;
use crate::runtime::pacer::Pacer;

/// A sound that is played once can be dated back by this much.
const MOST_BACKDATING: Duration = Duration::from_millis(500);
const USUAL_LATENCY: Duration = Duration::from_millis(40);
/// On a slow screen, the latency is one refresh and this much for the frame's work.
const TIME_TO_WORK: Duration = Duration::from_millis(20);

/// One world's sound.
#[derive(Default)]
struct Track {
    bank: Bank,
    splice: Splice,
    /// The commands that the output has not been sent.
    unsent: Vec<Command>,
    /// The last pace that it has been sent.
    sent_pace: Option<Pace>,
}

impl Track {
    fn command_for(&self, effect: &Effect) -> Option<Command> {
        let mut time = effect.time;
        let action = match effect.get::<Notice>()? {
            Notice::Played(speaker) => {
                let earliest = Time::ZERO + (time - Time::ZERO).saturating_sub(MOST_BACKDATING);
                time = speaker.mark?.time.max(earliest);
                Action::Play(self.bank.clips.get(speaker.name())?.clone(), speaker.clone())
            }
            Notice::Started(speaker) | Notice::Changed(speaker) => self.setting(effect.emitter, speaker)?,
            Notice::Stopped => Action::Stop(effect.emitter),
            Notice::Listening(listener) => Action::Listen(effect.emitter, listener.clone()),
            Notice::ListenerGone => Action::StopListening(effect.emitter),
        };
        Some(self.command(time, action))
    }

    fn command(&self, time: Time, action: Action) -> Command {
        Command { frame: self.splice.frame_of(time), splice: self.splice, action }
    }

    /// The action that brings a mixer up to date with a speaker, if the speaker has begun and has a clip.
    fn setting(&self, id: Id, speaker: &Speaker) -> Option<Action> {
        speaker.mark?;
        Some(Action::Set(id, self.bank.clips.get(speaker.name())?.clone(), speaker.clone()))
    }

    /// The commands that make a mixer forget its world, and play this one.
    fn introduce(&self, world: &World) -> Vec<Command> {
        let listeners = world
            .all::<Listener>()
            .filter(|(_, listener)| listener.has_begun)
            .map(|(id, listener)| Action::Listen(id, listener.clone()));
        let speakers = world.all::<Speaker>().filter_map(|(id, speaker)| self.setting(id, speaker));
        let actions = [Action::Cut].into_iter().chain(listeners).chain(speakers);
        actions.map(|action| self.command(world.now(), action)).collect()
    }

    fn take_news(&mut self, pace: Option<Pace>) -> News {
        let is_new = pace != self.sent_pace;
        self.sent_pace = pace;
        News { pace: pace.filter(|_| is_new), commands: std::mem::take(&mut self.unsent) }
    }

    /// A save may come from a version of the game that had other clips. It is still worth playing.
    fn warn_of_missing_clips(&self, world: &World) {
        for (_, speaker) in world.all::<Speaker>() {
            if speaker.mark.is_some() && !self.bank.clips.contains_key(speaker.name()) {
                eprintln!(
                    "warning: the game has no clip `{}`, so it stays silent",
                    printable(speaker.name())
                );
            }
        }
    }
}

/// The way to a [`SoundOutput`].
struct Live {
    sender: Sender<Update>,
    /// Whether the output is new or has missed an update, and so has to be told of both worlds.
    is_behind: bool,
    sent_settings: Option<(Volumes, Duration)>,
}

#[derive(Default)]
pub(crate) struct Soundtrack {
    game: Track,
    menu: Track,
    /// A menu follows the wall clock, so its pace never changes.
    menu_pace: Option<Pace>,
    volumes: Volumes,
    recording: Option<Recording>,
    live: Option<Live>,
    device: Option<Device>,
    has_tried_device: bool,
    is_muted: bool,
}

impl Soundtrack {
    /// The sound of a run that starts with `world`, and is to end at `end`.
    pub fn new(game: &mut Game, options: &Options, world: &World, end: Time) -> Result<Self> {
        let splice = Splice::new(world.now(), 0);
        let mut sound = Self {
            game: Track { bank: game.sounds.clone(), splice, ..Track::default() },
            menu: Track { bank: Bank::equip_menu(game), ..Track::default() },
            is_muted: options.sound.mute,
            ..Self::default()
        };
        sound.game.bank.check_settings()?;
        sound.menu.bank.check_settings()?;
        if let Some(path) = &options.sound.audio {
            let planned = (end < Time::MAX).then(|| splice.frame_of(end));
            sound.recording = Some(Recording::create(path, &sound.game.bank, planned)?);
        }
        sound.change_world(world.now(), world);
        Ok(sound)
    }

    /// Takes in an effect of the game.
    pub fn hear(&mut self, effect: &Effect) -> Result {
        self.game.bank.check_name(effect)?;
        self.follow_volume(effect)?;
        let is_heard = self.recording.is_some() || self.live.is_some();
        if is_heard && let Some(command) = self.game.command_for(effect) {
            self.hand_out(command);
        }
        Ok(())
    }

    /// Takes in the effects of the menu, whose clock reads `now` at the wall time `wall`.
    pub fn hear_menu(&mut self, effects: &[Effect], wall: Duration, now: Time) -> Result {
        self.menu_pace.get_or_insert(Pace::new(wall, now, self.menu.splice, 1.0));
        for effect in effects {
            self.menu.bank.check_name(effect)?;
            self.follow_volume(effect)?;
            if self.live.is_some() {
                self.menu.unsent.extend(self.menu.command_for(effect));
            }
        }
        Ok(())
    }

    fn follow_volume(&mut self, effect: &Effect) -> Result {
        let (setting, volume) = match effect.get::<Volume>() {
            Some(&Volume::Music(volume)) => (&mut self.volumes.music, volume),
            Some(&Volume::Effects(volume)) => (&mut self.volumes.effects, volume),
            None => return Ok(()),
        };
        if volume.is_nan() {
            return Err(Error::other(format!("a volume of NaN is set at {}; give 0 to 1", effect.time)));
        }
        *setting = volume.clamp(0.0, 1.0);
        Ok(())
    }

    fn hand_out(&mut self, command: Command) {
        if self.live.is_some() {
            self.game.unsent.push(command.clone());
        }
        if let Some(recording) = &mut self.recording {
            recording.push(command);
        }
    }

    /// `world` has taken the place of one whose clock read `before`.
    pub fn change_world(&mut self, before: Time, world: &World) {
        self.game.splice = Splice::new(world.now(), self.game.splice.frame_of(before));
        self.game.warn_of_missing_clips(world);
        for command in self.game.introduce(world) {
            self.hand_out(command);
        }
    }

    /// Writes more of the file, now that the world has reached `now`.
    pub fn record_until(&mut self, now: Time) -> Result {
        let Some(recording) = &mut self.recording else { return Ok(()) };
        // A file that has failed is closed, so that its error comes only once.
        recording.follow(self.game.splice.frame_of(now)).inspect_err(|_| self.recording = None)
    }

    /// Ends the file at `now`.
    pub fn finish(&mut self, now: Time) -> Result {
        let Some(recording) = self.recording.take() else { return Ok(()) };
        recording.finish(self.game.splice.frame_of(now))
    }

    /// Tells the output what is new, if there is an output.
    pub fn send(&mut self, world: &World, menu: Option<&World>, pacer: &Pacer) {
        let Some(live) = &mut self.live else { return };
        if std::mem::take(&mut live.is_behind) {
            live.sent_settings = None;
            for (track, world) in [(&mut self.game, Some(world)), (&mut self.menu, menu)] {
                track.unsent = world.map_or_else(Vec::new, |world| track.introduce(world));
                track.sent_pace = None;
            }
        }

        let (wall, time) = pacer.anchored();
        let speed = if pacer.is_paused { 0.0 } else { pacer.speed };
        let pace = Pace::new(wall, time, self.game.splice, speed);
        let news = [self.game.take_news(Some(pace)), self.menu.take_news(self.menu_pace)];
        let latency =
            self.game.bank.latency.unwrap_or(USUAL_LATENCY.max(pacer.refresh.period() + TIME_TO_WORK));
        let settings = Some((self.volumes, latency));
        if settings == live.sent_settings
            && news.iter().all(|news| news.pace.is_none() && news.commands.is_empty())
        {
            return;
        }
        live.sent_settings = settings;
        match live.sender.try_send(Update { news, volumes: self.volumes, latency: latency.as_secs_f64() }) {
            Ok(()) => {}
            Err(TrySendError::Full(_)) => live.is_behind = true,
            Err(TrySendError::Disconnected(_)) => self.live = None,
        }
    }

    /// A new output, in place of any earlier one. It plays from the next [`send`](Self::send).
    pub fn output(&mut self, rate: u32, clock: Clock) -> SoundOutput {
        let (sender, output) = SoundOutput::new([&self.game.bank, &self.menu.bank], rate, clock);
        self.live = (!self.is_muted).then_some(Live { sender, is_behind: true, sent_settings: None });
        output
    }

    /// Sends the sound to the machine's device, if there is any sound. It tries only once.
    pub fn open_device(&mut self, title: &str, clock: &Clock) {
        let has_clips = !self.game.bank.clips.is_empty() || !self.menu.bank.clips.is_empty();
        if self.is_muted || !has_clips || std::mem::replace(&mut self.has_tried_device, true) {
            return;
        }
        match Device::open(title, |rate| self.output(rate, clock.clone())) {
            Ok(device) => self.device = Some(device),
            Err(cause) => device::notice_missing(cause),
        }
    }
}
