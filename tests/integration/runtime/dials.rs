//! Dials, long jobs and chores, on a fake clock.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use desk_all_examples::{flags, ghosts};
use desk_game::governor::Knob;
use desk_game::jobs::{Chore, Job, Jobs};
use desk_game::paths::{Query, TileMap};
use desk_game::prelude::*;
use desk_game::{Clock, Options};

use crate::runtime::frames::Rig;
use crate::runtime::window::{game, outcome};
use crate::support::needs;

fn micros(micros: f64) -> Duration {
    Duration::from_secs_f64(micros / 1e6)
}

fn seconds(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

#[test]
fn ghosts_settle_on_one_count_from_any_start_and_stay_as_they_are_with_adaptation_off() {
    let settled = |start: u32, common: &str| {
        let game = ghosts::game(flags(&format!("--ghosts {start}")), &mut Options::default()).unwrap();
        let mut rig = Rig::costing(game, common, |part, units| {
            micros(if part == "ghost" { 300.0 * units } else { 0.0 })
        });
        rig.run_until(seconds(5));
        rig
    };
    let count = |rig: &Rig| rig.session.world().population::<ghosts::Ghost>();

    let counts = [1, 2, 16, 64, 768, 1000].map(|start| count(&settled(start, "")));
    assert!(counts.iter().all(|count| count.abs_diff(44) <= 6), "{counts:?}");
    assert!((18..28).contains(&count(&settled(64, "--power 0.5"))));
    assert!(count(&settled(768, "--policy band")) < 70);

    let unadapted = settled(200, "--adapt off");
    assert_eq!(count(&unadapted), 200);
    assert!(unadapted.session.view().tardiness() >= 3.0);
}

#[test]
fn ghosts_find_the_player_and_solve_a_scenario() {
    let run = |flags: &str| {
        let (report, _) = outcome(game("ghosts", &format!("--headless --json {flags}")).output().unwrap());
        report
    };
    assert!(run("--ghosts 3 --seconds 90 --check-determinism")["caught"].as_u64() > Some(0));

    let Some(map) = needs::data("maps/arena.map") else { return };
    let report = run(&format!("--map {0} --scen {0}.scen", map.display()));
    let queries = Query::load(map.with_extension("map.scen"), &TileMap::load(&map).unwrap()).unwrap();
    for (number, query) in queries[..160].iter().enumerate() {
        assert!((report["lengths"][number].as_f64().unwrap() - query.length).abs() < 0.01, "query {number}");
    }
}

/// Adds up the numbers below `end`, one for each unit.
#[derive(Clone, Serialize, Deserialize)]
struct Sum {
    next: u64,
    end: u64,
    total: u64,
}

impl Job for Sum {
    const NAME: &'static str = "sums";
    type Output = u64;

    fn work(&mut self, units: u64, _: &Context<Jobs<Self>>) -> Option<u64> {
        let until = self.end.min(self.next + units);
        self.total += (self.next..until).sum::<u64>();
        self.next = until;
        (until == self.end).then_some(self.total)
    }
}

/// Asks for a sum up to each of `ends`. With none, it joins the crowd instead.
#[derive(Clone, Serialize, Deserialize)]
struct Client {
    ends: Vec<u64>,
    answers: Vec<(Time, u64)>,
}

const CROWD: Group = Group::named("crowd");

impl Object for Client {
    fn define(kind: &mut Kind<Self>) {
        kind.named("client").on("answer", |client, total: u64, cx| client.answers.push((cx.now(), total)));
        kind.on("rate", |_, rate: Rate, cx| cx.sample_at(rate)).on_sample(|_, _, _| {}).rate(Rate::hz(120));
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        for &end in &self.ends {
            cx.send(cx.only::<Jobs<Sum>>().unwrap(), Sum { next: 0, end, total: 0 });
        }
        if self.ends.is_empty() {
            cx.join(CROWD);
        }
    }
}

fn client(ends: &[u64]) -> Game {
    Game::new("test").spawn(Jobs::<Sum>::new(100)).spawn(Client { ends: ends.to_vec(), answers: Vec::new() })
}

fn answers(rig: &Rig) -> Vec<(Time, u64)> {
    let (_, client) = rig.session.world().all::<Client>().next().unwrap();
    client.answers.clone()
}

#[test]
fn jobs_share_each_slice_resume_where_they_stopped_and_survive_a_save() {
    let folder = tempfile::tempdir().unwrap();
    let mut rig = Rig::new(client(&[9000, 3000]), "");
    let path = folder.path().join("save");
    rig.run_until(Duration::from_millis(500)).session.save().unwrap().write(&path).unwrap();
    let expected = [(Time::from_secs(1), 2999 * 1500), (Time::from_secs(2), 8999 * 4500)];
    assert_eq!(answers(rig.run_until(seconds(3))), expected);
    assert_eq!(
        answers(Rig::new(client(&[]), &format!("--load {}", path.display())).run_until(seconds(3))),
        expected
    );
    assert_eq!(answers(Rig::new(client(&[60; 500]), "").run_until(seconds(1))).len(), 500);
}

#[test]
fn the_governor_sizes_the_slice_from_its_cost_and_the_run_replays() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("journal").display().to_string();
    let slice = Arc::new(AtomicU32::new(0));
    let seen = Arc::clone(&slice);
    let game = || client(&[200_000, 1 << 40]).dial(Dial::slice::<Sum>(10, 1_000_000));
    let watched = game().draw(move |view, _| {
        for (_, jobs) in view.all::<Jobs<Sum>>() {
            seen.store(jobs.slice() as u32, Relaxed);
        }
    });
    let cost = Arc::clone(&slice);
    let mut rig = Rig::costing(watched, &format!("--seconds 9 --record {path}"), move |part, samples| {
        micros(if part == "sums" { 5.0 * samples * f64::from(cost.load(Relaxed)) } else { 0.0 })
    });
    assert_eq!(answers(rig.run_until(seconds(8))).len(), 1);
    assert!((2000..3334).contains(&slice.load(Relaxed)), "{slice:?}");
    assert_eq!(
        rig.finish().get::<String>("digest"),
        Rig::new(game(), &format!("--headless --replay {path}")).finish().get("digest")
    );
}

#[test]
fn a_chore_that_overruns_is_shrunk_at_once_while_frames_go_on_unless_it_is_awaited() {
    for is_awaited in [false, true] {
        let chore = Chore::new(Knob::new("bake", [1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0]), |_, size| {
            move || size as u64
        });
        let game = client(&[]).chore(if is_awaited { chore.awaited() } else { chore });
        let mut rig =
            Rig::costing(game, "", |part, size| micros(if part == "bake" { 3000.0 * size } else { 0.0 }));
        if !is_awaited {
            let chore = &rig.run_until(Duration::from_millis(34)).session.view().chores()[0];
            assert_eq!(chore.overruns(), 1);
            assert_eq!(chore.knob().value(), 32.0);
        }
        let sizes: Vec<_> = answers(rig.run_until(seconds(1))).iter().map(|&(_, size)| size).collect();
        assert_eq!(sizes[0], 64);
        assert!(sizes.len() > 40 && sizes[1..].iter().all(|&size| size == 4), "{sizes:?}");
        assert_eq!(rig.frames().len() == 60, !is_awaited);
    }
}

#[test]
fn a_groups_rate_and_an_outside_knob_fall_under_load_and_idle_workers_rest() {
    let detail = Arc::new(AtomicU32::new(8));
    let turned = Arc::clone(&detail);
    let heavy = Arc::new(AtomicU32::new(1));
    let load = Arc::clone(&heavy);
    let game = client(&[1])
        .spawn(Client { ends: Vec::new(), answers: Vec::new() })
        .dial(Dial::group::<Client>("crowd", CROWD, 120.0, 15.0))
        .dial(Dial::outside(Knob::new("detail", [1.0, 8.0]).scales("draw"), move |value| {
            turned.store(value as u32, Relaxed)
        }))
        .dial(Dial::workers());
    // Samples are most of the cost. The governor takes back a last cut that the player would not notice.
    let mut rig = Rig::costing(game, "--threads 4", move |part, units| {
        let per_unit = if part == "client" { 60_000.0 } else { 9000.0 };
        micros(9000.0 + per_unit * units) * load.load(Relaxed)
    });
    let rates =
        |world: &World| world.ids("client").map(|id| world.rate(id).unwrap().as_hz()).collect::<Vec<_>>();

    let world = rig.run_until(seconds(20)).session.world();
    assert_eq!(rates(world), [120.0, 15.0]);
    assert_eq!(world.pool().active(), 4);
    assert_eq!(detail.load(Relaxed), 1);
    assert!(rig.session.view().governor().unwrap().is_exhausted());

    heavy.store(0, Relaxed);
    let world = rig.run_until(seconds(30)).session.world();
    assert_eq!(rates(world), [120.0, 120.0]);
    assert_eq!(world.pool().active(), 1);
    assert_eq!(detail.load(Relaxed), 8);
}

#[test]
fn a_dial_that_has_nothing_to_turn_is_refused() {
    for (dial, words) in [
        (Dial::rate::<Client>(500.0), "cannot fall to 500 Hz"),
        (Dial::wave(128, 256), "no wave"),
        (Dial::population::<Client>(1, 5, 9), "no kind handles"),
        (Dial::slice::<Sum>(9, 0), "from 1"),
        (Dial::workers().importance(f64::NAN), "NaN"),
    ] {
        let error = client(&[]).dial(dial).start(Options::default(), Clock::real()).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}
