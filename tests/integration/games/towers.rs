//! A whole game as a player meets it: actions, the menu and the loop models.

use std::sync::{Arc, Mutex};

use desk_examples::flags;
use desk_examples::towers::{self, Enemy, Field, Keep, Tower};
use desk_game::prelude::*;
use desk_game::{Options, Signal};
use desk_tests::polling::{Faults, Model, faults};

use crate::runtime::frames::Rig;
use crate::support::puppet::ms;

fn game(own: &str) -> Game {
    towers::game(flags(own), &mut Options::default()).unwrap()
}

fn options(text: &str) -> Options {
    Options::parse(text.split_whitespace()).unwrap()
}

impl Rig {
    fn wait(&mut self, millis: u64) -> &mut Self {
        self.run_until(self.clock.now() + ms(millis))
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

    fn choose(&mut self, row: u32) -> &mut Self {
        self.point(15.5, 3.5 + 1.2 * f64::from(row)).tap(Button::MouseLeft)
    }

    fn one<T: Object>(&self) -> &T {
        self.session.world().all().next().unwrap().1
    }

    fn count<T: Object>(&self) -> usize {
        self.session.world().population::<T>()
    }
}

#[test]
fn enemies_go_around_what_is_built_and_the_way_cannot_be_closed() {
    let mut rig = Rig::new(game(""), "");
    rig.tap(Button::Key('1'));
    (0..15).for_each(|y| _ = rig.click(7, y));
    assert_eq!((rig.count::<Tower>(), rig.one::<Keep>().credits), (14, 122));
    assert!(rig.one::<Field>().route().any(|tile| tile == ivec2(7, 14)));
    rig.tap(Button::Key('n'));
    let mut lowest = 0.0_f64;
    for _ in 0..300 {
        for enemy in Space::of(rig.wait(100).session.world()).bodies().collect::<Vec<_>>() {
            assert!(rig.one::<Field>().map.is_open(enemy.at.floor().as_ivec2()), "{}", enemy.at);
            lowest = lowest.max(enemy.at.y);
        }
    }
    assert!(lowest > 14.0 && rig.one::<Keep>().health == 10);
    rig.point(7.0, 3.0).tap(Button::MouseRight);
    assert!(rig.count::<Tower>() == 13 && rig.one::<Field>().route().any(|tile| tile == ivec2(7, 3)));
}

#[test]
fn towers_sleep_until_an_enemy_comes_in_range() {
    let mut rig = Rig::new(game(""), "");
    rig.click(20, 6).click(21, 8).click(20, 6).wait(500);
    let events = |rig: &Rig| {
        rig.session.world().stats_of::<Tower>().unwrap().events.iter().map(|it| it.1).sum::<u64>()
    };
    let asleep = events(&rig);
    assert_eq!((rig.one::<Keep>().credits, events(rig.tap(Button::Key('n')).wait(6000))), (70, asleep));
    assert!(rig.count::<Enemy>() == 10 && rig.wait(12_000).one::<Keep>().kills > 4);
}

#[test]
fn the_menu_runs_on_while_the_game_is_paused_and_saves_loads_and_restarts_it() {
    let folder = tempfile::tempdir().unwrap();
    let mut rig = Rig::new(game(&format!("--slot {}", folder.path().join("slot").display())), "");
    let (door, now) = (rig.session.world().door(), |rig: &Rig| rig.session.world().now());
    rig.click(5, 6).tap(Button::Key('n')).wait(3000).tap(Button::Escape);
    let (paused, digest, frames) = (now(&rig), rig.session.world().digest(), rig.frames().len());
    let slid = rig.wait(5000).frames().len() - frames;
    assert!((8..14).contains(&slid), "it slides in, and then nothing is drawn: {slid} frames");
    // There is no save to load yet, and the clicks do not reach the game.
    assert_eq!(rig.choose(2).choose(1).choose(0).wait(2000).count::<Tower>(), 1);
    assert!((ms(2000)..ms(2080)).contains(&(now(&rig) - paused)));

    rig.tap(Button::Escape).choose(3).wait(100);
    assert!(rig.count::<Tower>() + rig.count::<Enemy>() == 0 && now(&rig) < Time::from_millis(200));
    rig.tap(Button::Escape).choose(0).tap(Button::Space).tap(Button::Escape).choose(2).wait(1000);
    assert_eq!((now(&rig), rig.session.world().digest()), (paused, digest));

    door.broadcast(paused, Pressed::new(towers::Action::Use, dvec2(20.5, 1.5)));
    rig.tap(Button::Escape).choose(6).tap(Button::Key('q')).choose(0).tap(Button::Space);
    assert_eq!((rig.tap(Button::Key('f')).session.view().speed(), rig.count::<Tower>()), (1.0, 2));
    let before = now(rig.tap(Button::Key('q')));
    assert!((now(rig.wait(1000)) - before).abs_diff(ms(3000)) < ms(1));
    assert!(rig.tap(Button::Escape).choose(7).session.is_over());
}

#[derive(Clone, Serialize, Deserialize)]
struct Jumper;

impl Object for Jumper {
    fn define(kind: &mut Kind<Self>) {
        kind.on("pressed", |_, it: Pressed<char>, cx| cx.emit(format!("{} {}", cx.now(), it.action)));
        kind.on("released", |_, it: Released<char>, cx| {
            cx.emit(format!("{} {} for {:?}", cx.now(), it.action, it.held))
        });
    }
}

#[test]
fn actions_have_exact_times_follow_their_bindings_and_end_with_the_focus() {
    let (bindings, log) = (
        Bindings::new([('j', Button::Space), ('j', Button::Up), ('d', Button::Down)]),
        Arc::new(Mutex::new(Vec::new())),
    );
    let heard = Arc::clone(&log);
    let game = Game::new("jump").spawn(Jumper).actions(bindings.clone());
    let mut rig = Rig::new(
        game.on_effect(move |line: &String, _| heard.lock().unwrap().push(line.clone())),
        "--refresh 20",
    );
    rig.wait(3).signal(Signal::Press(Button::Space)).wait(1).signal(Signal::Press(Button::Up));
    rig.wait(1).signal(Signal::Release(Button::Space)).wait(2).signal(Signal::Release(Button::Up));
    rig.wait(3).signal(Signal::Press(Button::Down));
    bindings.rebind('j', &[Button::Down]);
    rig.wait(1).signal(Signal::Release(Button::Down)).signal(Signal::Press(Button::Space));
    rig.wait(1).signal(Signal::Press(Button::Down)).wait(90).signal(Signal::FocusLost).wait(99);
    let expected = [
        "0.003 s j",
        "0.007 s j for 4ms",
        "0.01 s d",
        "0.011 s d for 1ms",
        "0.012 s j",
        "0.102 s j for 90ms",
    ];
    assert_eq!(*log.lock().unwrap(), expected);
    assert_eq!(serde_json::to_string(&bindings).unwrap(), r#"[["j","Down"]]"#);
}

#[test]
fn the_script_wins_the_first_waves_and_the_game_is_deterministic() {
    let report = game("").play(options("--headless --seconds 100 --check-determinism")).unwrap();
    assert!(report.get::<u32>("wave") >= Some(3) && report.get::<u32>("kills") > Some(20), "{report}");
    assert!(report.get::<u32>("base_health") > Some(10), "{report}");
}

#[test]
fn every_loop_model_gives_one_digest_and_overlaps_only_as_it_says() {
    let run = |flags: &str| {
        // Frames that have been drawn and not yet shown, and the most of those that drawing ever met.
        let counts = Arc::new(Mutex::new((0, 0)));
        let (drawn, shown) = (Arc::clone(&counts), Arc::clone(&counts));
        let game = game("--enemies 400").world(|world| world.parallel_threshold(Duration::ZERO));
        let game =
            game.draw(move |_, _| drawn.lock().map(|mut it| *it = (it.0 + 1, it.1.max(it.0))).unwrap());
        let game = game.show(move |_| {
            std::thread::sleep(ms(30));
            shown.lock().unwrap().0 -= 1;
        });
        let digest = game
            .play(options(&format!("--headless --seconds 0.6 --threads 3 {flags}")))
            .unwrap()
            .get::<String>("digest");
        (digest.unwrap(), counts.lock().unwrap().1)
    };
    let (expected, _) = run("");
    for (model, most) in [("serial", 0), ("sync", 0), ("data-parallel", 0), ("async", 1), ("free", 1)] {
        let (digest, overlap) = run(&format!("--realtime --loop {model}"));
        assert!(digest == expected && overlap <= most, "{model}: {overlap}");
    }
}

#[test]
fn polling_loops_have_faults_that_desk_has_not() {
    let none =
        Faults { unseen_renders: 0, missed_hits: 0, late_fuses: 0, out_of_order: 0, is_repeatable: true };
    assert_eq!(faults(Model::Desk).unwrap(), none);
    for model in [Model::Uncapped, Model::VariableStep, Model::FixedStep] {
        let found = faults(model).unwrap();
        assert!(found.missed_hits > 0 && found.late_fuses > 0, "{model:?}: {found:?}");
        assert_eq!(found.unseen_renders > 0, model == Model::Uncapped);
    }
}

#[test]
fn a_server_walks_where_it_is_told_and_wakes_only_for_events() {
    use std::io::Write;
    use std::process::{Command, Stdio};
    let mut command = Command::new(env!("CARGO_BIN_EXE_play"));
    command.env("GAME", "server").args(["--seconds", "3", "--json"]);
    let mut server =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    server.stdin.take().unwrap().write_all("\u{feff}4 4\r\n\r\nnorth\r\n20,\t20\r\n".as_bytes()).unwrap();
    let output = server.wait_with_output().unwrap();
    let (report, log): (serde_json::Value, _) =
        (serde_json::from_slice(&output.stdout).unwrap(), String::from_utf8_lossy(&output.stderr));
    assert_eq!(report["places"], serde_json::json!([[20, 20], [20, 20], [20, 20]]));
    assert!(report["wakes"].as_u64() < report["events"].as_u64(), "{report}");
    assert!(log.contains("no way to [4, 4]") && log.contains("`north` is not a tile"), "{log}");
}
