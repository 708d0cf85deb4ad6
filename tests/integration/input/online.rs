//! Held input, scenes and the pause menu under rollback.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use desk_game::Signal;
use desk_game::input::Stick;
use desk_game::net::Netplay;
use desk_game::net::ggrs::{Message, NonBlockingSocket};
use desk_game::prelude::*;

use super::devices::Scribe;
use super::scenes::{Level, Retry, levels_game};
use super::table::{Go, Table, assert_replays, digest};

type Wire = Arc<Mutex<VecDeque<Message>>>;

/// One end of a link in memory.
struct End {
    incoming: Wire,
    outgoing: Wire,
    peer: SocketAddr,
}

impl NonBlockingSocket<SocketAddr> for End {
    fn send_to(&mut self, message: &Message, _: &SocketAddr) {
        self.outgoing.lock().unwrap().push_back(message.clone());
    }

    fn receive_all_messages(&mut self) -> Vec<(SocketAddr, Message)> {
        self.incoming.lock().unwrap().drain(..).map(|message| (self.peer, message)).collect()
    }
}

fn peers() -> [Netplay; 2] {
    // These only name the peers. No socket is opened.
    let addresses = [1, 2].map(|port| SocketAddr::from(([127, 0, 0, 1], port)));
    let wires: [Wire; 2] = Default::default();
    [0, 1].map(|player| {
        let [incoming, outgoing] = [player, 1 - player].map(|wire| Arc::clone(&wires[wire]));
        Netplay::over(End { incoming, outgoing, peer: addresses[1 - player] }, player, &addresses).unwrap()
    })
}

/// The peers take turns of 50 ms, so each runs ahead on a guess, and has to roll back.
fn wait(tables: &mut [Table; 2], millis: u64) {
    for _ in 0..millis / 50 {
        for table in &mut *tables {
            table.wait(50);
        }
    }
}

#[test]
fn peers_agree_on_each_players_input_and_on_the_scene() {
    let folder = tempfile::tempdir().unwrap();
    let journals = ["0", "1"].map(|name| folder.path().join(name));
    let game = || {
        let menu = PauseMenu::new("Menu").button("Retry", Retry);
        levels_game().keep::<Scribe>().spawn(Scribe::default()).dead_zone(0.0).pause_menu(menu)
    };
    let mut flags = journals.iter().map(|journal| format!("--seconds 4 --record {}", journal.display()));
    let mut tables = peers().map(|net| Table::new(game().online(net), &flags.next().unwrap()));
    wait(&mut tables, 1000);

    tables[0].press(Button::Left).signal(Signal::Typed('é'));
    tables[1].press(Button::Space);
    for step in 1..=500 {
        tables[1].signal(Signal::Stick(0, Stick::Left, dvec2(f64::from(step) / 2000.0, 0.0)));
        tables[1].signal(Signal::Pointer(dvec2(step.into(), 5.0)));
    }
    wait(&mut tables, 500);
    for table in &tables {
        let [first, second] = [0, 1].map(|player| table.world().player(player));
        assert_eq!([first.axis(Go::West, Go::East), second.axis(Go::West, Go::East)], [-1.0, 0.25]);
        assert_eq!([first.pointer(), second.pointer()], [None, Some(dvec2(500.0, 5.0))]);
        assert_eq!((table.one::<Level>().number, table.one::<Scribe>().text.as_str()), (2, "é"));
    }

    let level = tables[0].world().only::<Level>();
    let opened_at = tables[1].press(Button::Escape).world().now();
    wait(&mut tables, 500);
    assert!(tables[1].world().now() > opened_at + Duration::from_millis(300), "the menu pauses no peer");
    tables[1].press(Button::Enter);
    wait(&mut tables, 500);
    assert_ne!(tables[0].world().only::<Level>(), level);

    while !tables.iter().all(|table| table.session.is_over()) {
        wait(&mut tables, 50);
    }
    let ends = tables.map(|table| std::thread::spawn(move || table.quit())).map(|end| end.join().unwrap());
    assert_eq!(digest(&ends[0].0), digest(&ends[1].0));
    for (journal, (report, lines)) in journals.iter().zip(ends) {
        assert_eq!(assert_replays(game, journal, &report), lines);
    }
}

#[test]
fn the_sync_test_rolls_back_across_changes_of_scene() {
    let mut table = Table::new(levels_game().online(Netplay::sync_test().unwrap()), "");
    table.wait(200).press(Button::Right).tap(Button::Space).tap(Button::Space).wait(400);
    assert_eq!(table.one::<Level>().number, 3);
    assert_eq!(table.lines().iter().filter(|line| line.starts_with("level")).count(), 3);
}

#[test]
fn an_action_that_is_too_large_for_the_peers_is_an_error() {
    let game = Game::new("long").input(Bindings::new([("x".repeat(100), Button::Space)]));
    let mut table = Table::new(game.online(Netplay::sync_test().unwrap()), "");
    table.wait(50).press(Button::Space);
    table.clock.sleep_until(table.session.next_turn().unwrap());
    let error = table.session.turn().unwrap_err().to_string();
    assert!(error.contains("at most 64 bytes"), "{error}");
}
