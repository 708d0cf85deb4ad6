//! A whole game as a player meets it: the mouse, the menu and the loop models.

use std::sync::{Arc, Mutex};

use desk_all_examples::flags;
use desk_all_examples::towers::{self, Enemy, Field, Keep, Tower};
use desk_game::prelude::*;
use desk_game::{Options, Signal};

use crate::runtime::frames::Rig;
use crate::support::puppet::ms;

fn game(own: &str) -> Game {
    towers::game(flags(own), &mut Options::default()).unwrap()
}

fn options(text: &str) -> Options {
    Options::parse(text.split_whitespace()).unwrap()
}

/// The items of the menu, by their rows.
enum Row {
    Resume = 0,
    Save = 1,
    Load = 2,
    Restart = 3,
    HurryKey = 6,
    Quit = 7,
}

impl Rig {
    pub(super) fn wait(&mut self, millis: u64) -> &mut Self {
        self.run_until(self.clock.now() + ms(millis))
    }

    fn world_time(&self) -> Time {
        self.session.world().now()
    }

    fn route_passes(&self, tile: IVec2) -> bool {
        self.one::<Field>().route().any(|step| step == tile)
    }

    fn tap(&mut self, button: Button) -> &mut Self {
        self.signal(Signal::Press(button)).wait(20).signal(Signal::Release(button)).wait(40)
    }

    /// A tile is 40 pixels, below a row for the score.
    fn point(&mut self, x: f64, y: f64) -> &mut Self {
        self.wait(20).signal(Signal::Pointer(40.0 * dvec2(x + 0.5, y + 1.5)))
    }

    fn click(&mut self, x: i32, y: i32) -> &mut Self {
        self.point(x.into(), y.into()).tap(Button::MouseLeft)
    }

    fn choose(&mut self, row: Row) -> &mut Self {
        self.point(15.5, 3.5 + 1.2 * f64::from(row as u8)).tap(Button::MouseLeft)
    }

    fn one<T: Object>(&self) -> &T {
        self.session.world().single().unwrap()
    }

    fn count<T: Object>(&self) -> usize {
        self.session.world().population::<T>()
    }
}

#[test]
fn enemies_go_around_what_is_built_and_the_way_cannot_be_closed() {
    let mut rig = Rig::new(game(""), "");
    rig.tap(Button::Key('1'));
    for y in 0..15 {
        rig.click(7, y);
    }
    assert_eq!(rig.count::<Tower>(), 14, "the last wall would close the way");
    assert_eq!(rig.one::<Keep>().credits, 122);
    assert!(rig.route_passes(ivec2(7, 14)));

    rig.tap(Button::Key('n'));
    let mut lowest = 0.0_f64;
    for _ in 0..300 {
        rig.wait(100);
        for enemy in Space::of(rig.session.world()).bodies() {
            assert!(rig.one::<Field>().map.is_open(enemy.at.floor().as_ivec2()), "{}", enemy.at);
            lowest = lowest.max(enemy.at.y);
        }
    }
    assert!(lowest > 14.0);
    assert_eq!(rig.one::<Keep>().health, 10);

    rig.point(7.0, 3.0).tap(Button::MouseRight);
    assert_eq!(rig.count::<Tower>(), 13);
    assert!(rig.route_passes(ivec2(7, 3)));
}

#[test]
fn towers_sleep_until_an_enemy_comes_in_range() {
    let tower_events = |rig: &Rig| -> u64 {
        rig.session.world().stats_of::<Tower>().unwrap().events.iter().map(|(_, count)| count).sum()
    };
    let mut rig = Rig::new(game(""), "");
    rig.click(20, 6).click(21, 8).click(20, 6).wait(500);
    assert_eq!(rig.one::<Keep>().credits, 70);
    let events_when_built = tower_events(&rig);

    rig.tap(Button::Key('n')).wait(6000);
    assert_eq!(rig.count::<Enemy>(), 10);
    assert_eq!(tower_events(&rig), events_when_built);
    rig.wait(12_000);
    assert!(rig.one::<Keep>().kills > 4);
}

#[test]
fn the_menu_runs_on_while_the_game_is_paused_and_saves_loads_and_restarts_it() {
    let folder = tempfile::tempdir().unwrap();
    let mut rig = Rig::new(game(&format!("--slot {}", folder.path().join("slot").display())), "");
    let door = rig.session.world().door();
    rig.click(5, 6).tap(Button::Key('n')).wait(3000).tap(Button::Escape);
    let paused_at = rig.world_time();
    let digest = rig.session.world().digest();
    let frames = rig.frames().len();
    let sliding_frames = rig.wait(5000).frames().len() - frames;
    assert!((8..14).contains(&sliding_frames), "it slides in, and then nothing is drawn: {sliding_frames}");

    // There is no save to load yet, and the clicks do not reach the game.
    rig.choose(Row::Load).choose(Row::Save).choose(Row::Resume).wait(2000);
    assert_eq!(rig.count::<Tower>(), 1);
    assert!((ms(2000)..ms(2080)).contains(&(rig.world_time() - paused_at)));

    rig.tap(Button::Escape).choose(Row::Restart).wait(100);
    assert_eq!(rig.count::<Tower>() + rig.count::<Enemy>(), 0);
    assert!(rig.world_time() < Time::from_millis(200));

    rig.tap(Button::Escape).choose(Row::Resume).tap(Button::Space);
    rig.tap(Button::Escape).choose(Row::Load).wait(1000);
    assert_eq!(rig.world_time(), paused_at);
    assert_eq!(rig.session.world().digest(), digest);

    // A door from before the load still leads into the game.
    door.broadcast(paused_at, Pressed::new(towers::Action::Use, dvec2(20.5, 1.5)));
    rig.tap(Button::Escape).choose(Row::HurryKey).tap(Button::Key('q')).choose(Row::Resume);
    rig.tap(Button::Space).tap(Button::Key('f'));
    assert_eq!(rig.count::<Tower>(), 2);
    assert_eq!(rig.session.view().speed(), 1.0, "the old key does nothing");
    let before = rig.tap(Button::Key('q')).world_time();
    let passed = rig.wait(1000).world_time() - before;
    assert!(passed.abs_diff(ms(3000)) < ms(1));

    rig.tap(Button::Escape).choose(Row::Quit);
    assert!(rig.session.is_over());
}

#[test]
fn the_script_wins_the_first_waves_and_the_game_is_deterministic() {
    let report = game("").play(options("--headless --seconds 100 --check-determinism")).unwrap();
    assert!(report.get::<u32>("wave") >= Some(3) && report.get::<u32>("kills") > Some(20), "{report}");
    assert!(report.get::<u32>("base_health") > Some(10), "{report}");
}

/// Frames that have been drawn and not yet shown.
#[derive(Default)]
struct Backlog {
    now: u32,
    /// The longest that drawing ever found it.
    longest: u32,
}

/// Plays with a slow screen. Returns the digest, and the longest backlog.
fn play_on_a_slow_screen(flags: &str) -> (String, u32) {
    let backlog = Arc::new(Mutex::new(Backlog::default()));
    let when_drawn = Arc::clone(&backlog);
    let when_shown = Arc::clone(&backlog);
    let game = game("--enemies 400")
        .world(|world| world.parallel_threshold(Duration::ZERO))
        .draw(move |_, _| {
            let mut backlog = when_drawn.lock().unwrap();
            backlog.longest = backlog.longest.max(backlog.now);
            backlog.now += 1;
        })
        .show(move |_| {
            std::thread::sleep(ms(30));
            when_shown.lock().unwrap().now -= 1;
        });
    let report = game.play(options(&format!("--headless --seconds 0.6 --threads 3 {flags}"))).unwrap();
    (report.get("digest").unwrap(), backlog.lock().unwrap().longest)
}

#[test]
fn every_loop_model_gives_one_digest_and_overlaps_only_as_it_says() {
    let (expected, _) = play_on_a_slow_screen("");
    for (model, most) in [("serial", 0), ("sync", 0), ("data-parallel", 0), ("async", 1), ("free", 1)] {
        let (digest, backlog) = play_on_a_slow_screen(&format!("--realtime --loop {model}"));
        assert_eq!(digest, expected, "{model}");
        assert!(backlog <= most, "{model}: {backlog}");
    }
}
