//! No run is lost: outputs are checked before the run, and written however it ends.

use desk_game::draw::Image;
use desk_game::prelude::*;
use desk_game::{Error, Journal, Save};

use super::process::Example;

fn ghosts() -> Example {
    Example::new("ghosts", "--ghosts 1")
}

/// A run with these flags would not end while the test lasts, unless it is refused or interrupted.
const ENDLESS: &str = "--realtime --seconds 1e6";

#[test]
fn an_output_that_cannot_be_written_is_refused_before_the_run() {
    let shockwave = Example::new("shockwave", "--size 128 --backend cpu");
    std::fs::create_dir(shockwave.path("folder")).unwrap();
    for flag in ["--save", "--record", "--trace", "--screenshot", "--csv"] {
        for path in ["missing/file", "folder"] {
            let error = shockwave.refusal(&format!("{ENDLESS} {flag} {path}"));
            assert!(error.starts_with(&format!("error: {path}: {flag} cannot write here")), "{error}");
        }
    }
    shockwave.refusal(&format!("{ENDLESS} --record a --save b --trace c --screenshot missing/d"));
    assert_eq!(shockwave.files(), ["folder"], "the checks leave nothing behind");
}

#[test]
fn two_flags_that_name_one_file_are_refused_and_the_file_is_kept() {
    let ghosts = ghosts();
    ghosts.run("--seconds 0.1 --save old");
    let old = std::fs::read(ghosts.path("old")).unwrap();
    std::fs::hard_link(ghosts.path("old"), ghosts.path("linked")).unwrap();

    let outputs = ["--record", "--save", "--trace", "--screenshot"];
    let mut clashes = Vec::new();
    for (index, first) in outputs.into_iter().enumerate() {
        for second in &outputs[index + 1..] {
            clashes.push(format!("{first} new {second} ./new"));
        }
        clashes.push(format!("--replay old {first} linked"));
    }
    clashes.extend(["--record", "--trace", "--screenshot"].map(|flag| format!("--load old {flag} old")));
    for flags in clashes {
        let error = ghosts.refusal(&format!("{ENDLESS} {flags}"));
        assert!(error.contains("both name this file"), "{flags}: {error}");
    }
    assert_eq!(ghosts.files(), ["linked", "old"]);
    assert_eq!(std::fs::read(ghosts.path("old")).unwrap(), old);

    std::fs::write(ghosts.path("a.map"), "height 1\nwidth 2\nmap\n..\n").unwrap();
    assert!(ghosts.refusal("--map a.map --save a.map").contains("--map and --save both name this file"));

    ghosts.run("--load old --save old --seconds 0.2");
    assert_eq!(Save::read(ghosts.path("old")).unwrap().time(), Time::from_millis(200));
}

#[derive(Clone, Serialize, Deserialize)]
struct Ticker {
    fails: bool,
}

impl Object for Ticker {
    fn define(kind: &mut Kind<Self>) {
        kind.on("tick", |ticker, (), cx| {
            cx.emit(());
            if ticker.fails {
                cx.fail("it broke");
            }
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.after(Duration::from_secs(1), ());
    }
}

const OUTPUTS: [&str; 4] = ["record", "save", "trace", "screenshot"];

/// Options with each output in a folder of its own, as `save/file`.
fn options_with_every_output(root: &std::path::Path) -> Options {
    let mut flags = vec!["--headless".into(), "--seconds=2".into()];
    for output in OUTPUTS {
        std::fs::create_dir(root.join(output)).unwrap();
        flags.push(std::ffi::OsString::from(format!("--{output}")));
        flags.push(root.join(output).join("file").into());
    }
    Options::parse(flags).unwrap()
}

#[test]
fn one_failed_output_does_not_lose_the_others() {
    for lost in ["save", "trace", "screenshot"] {
        let root = tempfile::tempdir().unwrap();
        let file = |output: &str| root.path().join(output).join("file");
        let doomed_folder = root.path().join(lost);
        let summary = root.path().join("summary");
        let game = Game::new("ticker")
            .size(32, 32)
            .spawn(Ticker { fails: false })
            .on_effect(move |(), _| std::fs::remove_dir(&doomed_folder).unwrap())
            .report(|_, _| Err(Error::other("the first summary fails too")))
            .report(move |_, _| std::fs::write(&summary, "").map_err(Error::other));

        let error = game.play(options_with_every_output(root.path())).unwrap_err().to_string();
        assert!(error.contains(&*file(lost).to_string_lossy()), "{error}");
        assert!(Journal::read(file("record")).unwrap().is_whole());
        assert_eq!(Save::read(file("save")).is_ok(), lost != "save");
        assert_eq!(file("trace").exists(), lost != "trace");
        assert_eq!(Image::load(file("screenshot")).is_ok(), lost != "screenshot");
        assert!(root.path().join("summary").exists());
    }
}

#[test]
fn a_handlers_mistake_keeps_the_old_save_and_leaves_a_journal_and_a_trace() {
    let root = tempfile::tempdir().unwrap();
    let file = |output: &str| root.path().join(output).join("file");
    let options = options_with_every_output(root.path());
    std::fs::write(file("save"), "the old save").unwrap();

    let error = Game::new("ticker").spawn(Ticker { fails: true }).play(options).unwrap_err();
    assert!(matches!(error, Error::World(_)) && error.to_string().contains("it broke"), "{error}");
    assert_eq!(std::fs::read_to_string(file("save")).unwrap(), "the old save");
    assert_eq!(Journal::read(file("record")).unwrap().end(), Time::from_secs(1));
    assert!(std::fs::read_to_string(file("trace")).unwrap().contains("Ticker"));
}

/// Checks that the file `save` goes on as a run that was never stopped does.
#[cfg(unix)]
fn assert_save_goes_on(example: &Example) {
    let later = Save::read(example.path("save")).unwrap().time().as_secs_f64().ceil() + 1.0;
    assert_eq!(
        example.digest(&format!("--load save --seconds {later}")),
        example.digest(&format!("--seconds {later}"))
    );
}

#[cfg(unix)]
#[test]
fn ctrl_c_and_sigterm_end_a_run_as_closing_its_window_does() {
    use super::process::{report_of, signal};

    for (name, flags) in [("INT", ENDLESS), ("TERM", ENDLESS), ("INT", "--seconds 1e9")] {
        let ghosts = ghosts();
        let child = ghosts.start(&format!("{flags} --record journal --save save"));
        let header = ghosts.wait_for_file("journal", 0);
        ghosts.wait_for_file("journal", header);
        signal(&child, name);

        let digest = report_of(child)["digest"].clone();
        assert!(Journal::read(ghosts.path("journal")).unwrap().is_whole());
        assert_eq!(ghosts.digest("--replay journal"), digest);
        assert_save_goes_on(&ghosts);
    }
}

#[cfg(unix)]
#[test]
fn a_signal_wakes_a_game_that_is_asleep() {
    use super::process::{report_of, signal};

    let hello = Example::new("hello", "");
    hello.run("--seconds 2 --save after_the_blast");
    let child = hello.start(&format!("{ENDLESS} --load after_the_blast --record journal --save save"));
    hello.wait_for_file("journal", 0);
    signal(&child, "TERM");
    report_of(child);
    assert_save_goes_on(&hello);
}

/// A pipe whose reader has gone fails a write as a full disk does.
#[cfg(unix)]
#[test]
fn a_journal_that_cannot_be_written_ends_the_run_and_the_save_is_written() {
    use std::io::Read;

    for example in [ghosts(), Example::new("duel", ""), Example::new("shockwave", "--size 128 --debris 9")] {
        assert!(std::process::Command::new("mkfifo").arg(example.path("pipe")).status().unwrap().success());
        // The start of a journal is as long as that of a recording of no time at all.
        example.run("--seconds 0 --record empty");
        let mut start = std::fs::read(example.path("empty")).unwrap();

        let child = example.start(&format!("{ENDLESS} --record pipe --save save"));
        std::fs::File::open(example.path("pipe")).unwrap().read_exact(&mut start).unwrap();
        let error = super::process::refusal_of(child);
        assert!(error.starts_with("error: pipe: "), "{error}");
        assert_save_goes_on(&example);
    }
}

#[test]
fn a_save_during_a_replay_goes_on_as_the_recorded_run_did() {
    let shockwave = Example::new("shockwave", "--size 128 --backend cpu --debris 9 --source 64,64");
    let whole = shockwave.run("--seconds 0.4 --record journal");
    // At 0.25 s some people have fallen, fronts are on their way to some, and the wave has yet to reach others.
    for seconds in [0.0, 0.25] {
        let part = shockwave.run(&format!("--replay journal --seconds {seconds} --save save"));
        assert_eq!(part["people_felled"] == 0, seconds == 0.0, "{part}");
        assert!(part["people_felled"].as_u64() < whole["people_felled"].as_u64(), "{part}");
        assert_eq!(shockwave.digest("--load save --seconds 0.4"), whole["digest"], "saved at {seconds}");
    }

    // At the journal's end, too, the save holds the fronts that are on their way.
    shockwave.run("--seconds 0.25 --record short");
    shockwave.run("--replay short --save save");
    assert_eq!(shockwave.digest("--load save --seconds 0.4"), whole["digest"]);

    // The clicks that the journal has yet to play would arrive twice if they were in the save.
    let duel = Example::new("duel", "");
    duel.run("--seconds 0.5 --record journal");
    duel.run("--replay journal --seconds 0.25 --save replayed");
    duel.run("--seconds 0.25 --save played");
    assert_eq!(duel.digest("--load replayed --seconds 0.5"), duel.digest("--load played --seconds 0.5"));
}

#[test]
fn names_in_errors_are_cut_short_and_escaped() {
    let clearing = "a\u{1b}[2J\u{9b}\u{202e}\rb";
    let error = Error::file(clearing, Some(3), format!("`{clearing}` is unknown"));
    let escaped = r"a\u{1b}[2J\u{9b}\u{202e}\rb";
    assert_eq!(error.to_string(), format!("{escaped}, line 3: `{escaped}` is unknown"));

    for name in ["é".repeat(3 << 20), "a b\n".repeat(1 << 20)] {
        let error = Error::file("tasks.dot", Some(3), format!("`{name}` is unknown")).to_string();
        assert!(error.len() < 2000, "{}", error.len());
        assert!(error.starts_with("tasks.dot, line 3: `") && error.ends_with("` is unknown"), "{error}");
    }

    let long_and_clearing = format!("{}\u{1b}[2J\u{7}", "x".repeat(50_000));
    for flag in ["--map", "--load", "--save", "--seed"] {
        let child = ghosts().command("").args([flag, &long_and_clearing]).current_dir(".").spawn().unwrap();
        let error = super::process::refusal_of(child);
        assert!(error.len() < 1000 && !error.contains(['\u{1b}', '\u{7}']), "{flag}: {error:?}");
    }
}
