//! A player's own maps.

use super::{block, game_with, map, object, point, route};
use crate::games::process::Example;

const MEADOW: &str = include_str!("../../../../examples/src/platformer/assets/meadow.tmx");

#[test]
fn a_map_that_lacks_something_is_refused_with_the_cause() {
    let [floor, start, goal] =
        [block("solid", 0.0, 20.0, 5.0), point("start", 3.0, 5.0), point("goal", 9.0, 5.0)];
    let only = |objects: &[&String]| map(&objects.iter().copied().cloned().collect::<Vec<_>>());
    let with = |extra: String| only(&[&floor, &start, &goal, &extra]);
    let property = |class: &str, property: &str| {
        let children =
            format!(r#"<properties><property {property}/></properties><polyline points="0,0 9,0"/>"#);
        with(object(5.0, 5.0, &format!(r#"type="{class}">{children}"#)))
    };
    assert!(game_with(&with(route("Beetle", 5.0, 5.0, 2.0))).is_ok());

    for (text, cause) in [
        (only(&[&floor, &goal]), r#"no object whose class or name is "start""#),
        (only(&[&floor, &start]), r#"no object whose class or name is "goal""#),
        (only(&[&start, &goal]), "no solid ground under it"),
        (only(&[&floor, &start, &point("goal", 50.0, 5.0)]), "outside the map"),
        (with(start.clone()), r#"there must be one "start""#),
        (with(point("checkpoint", 30.0, 5.0)), "no solid ground under it"),
        (with(point("dragon", 5.0, 5.0)), "no such class, only start, goal"),
        (with(point("lift", 5.0, 5.0)), "it has no route"),
        (with(route("bee", 5.0, 5.0, 0.0)), "it has no route"),
        (with(point("sign", 5.0, 5.0)), "it says nothing"),
        (property("lift", r#"name="speed" type="float" value="0""#), "its speed is 0"),
        (property("hint", r#"name="wait" type="float" value="-1""#), "0 or more seconds"),
        (property("hint", r#"name="press" value="Fly""#), "unknown variant `Fly`"),
    ] {
        let error = game_with(&text).unwrap_err().to_string();
        assert!(error.contains("mine.tmx") && error.contains(cause), "{error}");
    }
}

#[test]
fn a_copy_of_a_level_borrows_the_tilesets_that_are_not_beside_it() {
    let example = Example::new("platformer", "--level mine.tmx");
    assert!(example.refusal("").contains("mine.tmx"));
    std::fs::write(example.path("mine.tmx"), MEADOW).unwrap();
    let report = example.run("--seconds 30");
    assert_eq!((&report["finished"], &report["level"]), (&true.into(), &1.into()));

    assert!(example.refusal("--save mine.tmx").contains("--level"));
    std::fs::write(example.path("meadow.png"), "spoilt").unwrap();
    assert!(example.refusal("").contains("meadow.png"));
}

#[test]
fn a_journal_replays_without_its_map_and_a_level_with_no_way_through_is_not_finished() {
    let example = Example::new("platformer", "");
    let objects = [block("solid", 0.0, 9.0, 5.0), point("start", 3.0, 5.0), point("goal", 30.0, 5.0)];
    std::fs::write(example.path("mine.tmx"), map(&objects)).unwrap();
    let report = example.run("--level mine.tmx --seconds 5 --record run.journal");
    assert_eq!((&report["finished"], &report["deaths"]), (&false.into(), &2.into()));
    assert_eq!(example.digest("--replay run.journal --screenshot end.png"), report["digest"]);
}
