//! A handler's requests to restart, save and load the whole game.

use desk_game::acoustics::{Acoustics, Front, Sound};
use desk_game::input::ScreenResized;
use desk_game::menu::{Outcome, Request};
use desk_game::prelude::*;
use desk_game::wave::{Pulse, Region, Wave};
use desk_game::{Journal, Saves, Signal};

use super::table::{Table, assert_replays, digest, ms, options};

/// Counts tenths of a second, and makes a request at a key or at a count.
#[derive(Clone, Serialize, Deserialize)]
struct Asker {
    count: u32,
    restarts_at: Option<u32>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Tick;

impl Object for Asker {
    fn define(kind: &mut Kind<Self>) {
        kind.on("tick", |asker, Tick, cx| {
            asker.count += 1;
            cx.emit(asker.count.to_string());
            if asker.restarts_at == Some(asker.count) {
                cx.emit(Request::Restart);
                cx.emit(Request::Restart);
                cx.send_after(cx.id(), ms(1), Tick);
            }
        });
        kind.on("press", |_, press: Press, cx| match press.button {
            Button::Key('r') => cx.emit(Request::Restart),
            Button::Key('s') => cx.emit(Request::SaveSlot("one".into())),
            Button::Key('l') => cx.emit(Request::LoadSlot("one".into())),
            _ => {}
        });
        kind.on("outcome", |_, outcome: Outcome, cx| cx.emit(outcome.error.unwrap_or("done".into())));
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        // A time on the clock works in each run, because a restart sets the clock back.
        cx.at(Time::from_millis(100), Tick);
        cx.send_at(cx.id(), Time::from_millis(200), Tick);
        if self.restarts_at == Some(0) {
            cx.emit(Request::Restart);
        }
    }
}

fn game(restarts_at: Option<u32>) -> Game {
    Game::new("ask").spawn(Asker { count: 0, restarts_at })
}

#[test]
fn a_handler_restarts_the_game_at_the_same_point_with_any_frames_and_the_journal_has_every_run() {
    let folder = tempfile::tempdir().unwrap();
    let journal = folder.path().join("journal");
    let mut digests = Vec::new();
    for flags in ["--headless --check-determinism", "--headless --adapt on", ""] {
        let flags = format!("{flags} --seconds 0.75 --record {}", journal.display());
        let (report, lines) = Table::new(game(Some(2)), &flags).finish();
        assert_eq!(lines, ["1", "2", "1", "2", "1", "2", "1"], "{flags}");
        assert_eq!(assert_replays(|| game(Some(2)), &journal, &report), lines);
        assert_eq!(Journal::read(&journal).unwrap().sequels().len(), 3);
        digests.push(digest(&report));
    }
    assert!(digests.iter().all(|digest| *digest == digests[0]), "{digests:?}");

    let (_, lines) =
        Table::new(game(Some(2)), &format!("--replay {} --seconds 0.35", journal.display())).finish();
    assert_eq!(lines, ["1", "2", "1"]);
}

#[test]
fn a_journal_with_sequels_that_is_cut_anywhere_is_read_as_far_as_it_goes() {
    let folder = tempfile::tempdir().unwrap();
    let journal = folder.path().join("journal");
    Table::new(game(Some(2)), &format!("--headless --seconds 0.5 --record {}", journal.display())).finish();
    let bytes = std::fs::read(journal).unwrap();
    let mut counts: Vec<_> = (0..=bytes.len())
        .map(|length| Journal::from_bytes(&bytes[..length]).ok().map(|read| read.sequels().len()))
        .collect();
    counts.dedup();
    assert_eq!(counts, [None, Some(0), Some(1), Some(2)]);
}

#[test]
fn a_game_that_restarts_at_once_still_ends() {
    let report = game(Some(0)).play(options("--headless --seconds 1")).unwrap();
    assert_eq!(report.get("sim_seconds"), Some(0.0));
}

#[test]
fn the_key_that_restarts_the_game_does_so_once_even_in_a_run_that_began_with_a_load() {
    let folder = tempfile::tempdir().unwrap();
    let save = folder.path().join("save");
    Table::new(game(None), "").wait(500).session.save().unwrap().write(&save).unwrap();
    let mut table = Table::new(game(None), &format!("--load {}", save.display()));
    for _ in 0..2 {
        assert_eq!(table.press(Button::Key('r')).wait(300).lines(), ["1", "2"]);
        table.release(Button::Key('r'));
    }
}

#[test]
fn a_handler_saves_and_loads_a_slot_and_the_replay_needs_no_slot_and_writes_none() {
    let folder = tempfile::tempdir().unwrap();
    let journal = folder.path().join("journal");
    let saves = Saves::at(folder.path().join("new/folder"));
    let game = || game(None).saves(saves.clone());
    let mut table = Table::new(game(), &format!("--record {}", journal.display()));
    table.tap(Button::Key('l')).wait(70).tap(Button::Key('s')).wait(100).tap(Button::Key('l')).wait(100);
    let (report, lines) = table.quit();
    assert_eq!(lines, ["nothing has been saved in `one` yet", "1", "done", "2", "2"]);

    std::fs::remove_file(saves.slot("one").unwrap()).unwrap();
    assert_eq!(assert_replays(game, &journal, &report), lines);
    assert!(!saves.has_slot("one"));
}

#[derive(Clone, Serialize, Deserialize)]
struct Layout;

impl Object for Layout {
    fn define(kind: &mut Kind<Self>) {
        kind.on("resized", |_, resized: ScreenResized, cx| cx.emit(resized.size.to_string()));
    }
}

#[test]
fn a_restarted_world_is_told_of_a_window_that_has_been_resized() {
    let mut table = Table::new(game(None).spawn(Layout), "");
    assert_eq!(table.signal(Signal::Resized(640, 480, 1.0)).wait(20).lines(), ["[640, 480]"]);
    assert_eq!(table.tap(Button::Key('r')).lines(), ["[640, 480]"]);
}

/// Makes a pulse and its request at once, and begins to listen 1 ms later.
#[derive(Clone, Serialize, Deserialize)]
struct Guard(Option<Request>);

impl Object for Guard {
    fn define(kind: &mut Kind<Self>) {
        kind.on("tick", |_, Tick, cx| cx.emit(Sound::Listen(ivec2(12, 16), 0.02)));
        kind.on("front", |_, front: Front, cx| cx.emit(front.arrived.to_string()));
        kind.on("outcome", |_, _: Outcome, _| {});
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.emit(Sound::Pulse(Pulse::ricker(ivec2(10, 16), cx.now(), 60.0)));
        cx.after(ms(1), Tick);
        if let Some(request) = self.0.take() {
            cx.emit(request);
        }
    }
}

#[test]
fn a_save_or_a_failed_load_delays_nothing_that_a_handler_does_to_the_wave() {
    let folder = tempfile::tempdir().unwrap();
    let save = folder.path().join("save");
    let fronts = |request, flags: &str| {
        let game = Game::new("alarm").spawn(Guard(request));
        let game = game.acoustics(Acoustics::new(Wave::builder(Region::square(32))));
        Table::new(game, &format!("--headless --seconds 0.2 {flags}")).finish().1
    };
    let expected = fronts(None, "");
    assert_eq!(expected.len(), 1);
    assert_eq!(fronts(Some(Request::Load(save.clone())), ""), expected);
    assert_eq!(fronts(Some(Request::Save(save.clone())), ""), expected);
    assert_eq!(fronts(None, &format!("--load {}", save.display())), expected);
}
