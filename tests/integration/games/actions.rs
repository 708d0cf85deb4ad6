//! Buttons that are bound to a game's own actions.

use std::sync::mpsc::{Receiver, channel};

use desk_game::Signal;
use desk_game::prelude::*;

use crate::runtime::frames::Rig;

#[derive(Clone, Serialize, Deserialize)]
struct Jumper;

impl Object for Jumper {
    fn define(kind: &mut Kind<Self>) {
        kind.on("pressed", |_, pressed: Pressed<char>, cx| {
            cx.emit(format!("{} {}", cx.now(), pressed.action));
        });
        kind.on("released", |_, released: Released<char>, cx| {
            cx.emit(format!("{} {} for {:?}", cx.now(), released.action, released.held));
        });
    }
}

/// A game with these bindings, and a line for each action that it hears.
fn jumping_game(bindings: &Bindings<char>) -> (Rig, Receiver<String>) {
    let (sender, lines) = channel();
    let game = Game::new("jump")
        .spawn(Jumper)
        .actions(bindings.clone())
        .on_effect(move |line: &String, _| sender.send(line.clone()).unwrap());
    (Rig::new(game, "--refresh 20"), lines)
}

#[test]
fn actions_have_exact_times_follow_their_bindings_and_end_with_the_focus() {
    let bindings = Bindings::new([('j', Button::Space), ('j', Button::Up), ('d', Button::Down)]);
    let (mut rig, lines) = jumping_game(&bindings);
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
    assert_eq!(lines.try_iter().collect::<Vec<_>>(), expected);
    assert_eq!(serde_json::to_string(&bindings).unwrap(), r#"[["j","Down"]]"#);
}

#[test]
fn a_binding_to_a_shifted_sign_or_a_blank_is_the_key_that_types_it() {
    let keys =
        [('~', '`'), ('+', '='), ('"', '\''), ('?', '/')].map(|(typed, key)| (typed, Button::Key(key)));
    for (typed, key) in keys.into_iter().chain([(' ', Button::Space), ('\n', Button::Enter)]) {
        let (mut rig, lines) = jumping_game(&Bindings::new([('j', Button::Key(typed))]));
        rig.wait(1).signal(Signal::Press(key)).wait(99);
        assert_eq!(lines.try_iter().collect::<Vec<_>>(), ["0.001 s j"], "{typed:?}");
    }
}

#[test]
fn a_binding_to_an_upper_case_letter_is_that_letters_key() {
    let bindings = Bindings::new([('j', Button::Key('W'))]);
    let (mut rig, lines) = jumping_game(&bindings);
    rig.wait(1).signal(Signal::Press(Button::Key('w'))).wait(99);
    assert_eq!(lines.try_iter().collect::<Vec<_>>(), ["0.001 s j"]);

    bindings.rebind('d', &[Button::Key('w')]);
    assert_eq!(bindings.buttons(&'j'), []);
}
