//! Keys, a gamepad and fingers all become the same few actions.

use desk_game::input::Touched;
use desk_game::prelude::*;

/// What the player can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Action {
    /// Runs left.
    Left,
    /// Runs right.
    Right,
    /// Jumps, and the longer it is held, the higher.
    Jump,
    /// Falls through a shelf.
    Drop,
}

pub fn bindings() -> Bindings<Action> {
    let pad = |button| Button::Pad(0, button);
    Bindings::new([
        (Action::Left, Button::Left),
        (Action::Left, Button::Key('a')),
        (Action::Left, pad(PadButton::Left)),
        (Action::Left, pad(PadButton::LeftStickLeft)),
        (Action::Right, Button::Right),
        (Action::Right, Button::Key('d')),
        (Action::Right, pad(PadButton::Right)),
        (Action::Right, pad(PadButton::LeftStickRight)),
        (Action::Jump, Button::Space),
        (Action::Jump, Button::Up),
        (Action::Jump, Button::Key('w')),
        (Action::Jump, pad(PadButton::South)),
        (Action::Drop, Button::Down),
        (Action::Drop, Button::Key('s')),
        (Action::Drop, pad(PadButton::Down)),
        (Action::Drop, pad(PadButton::LeftStickDown)),
    ])
}

/// A round button on the screen. Its lengths are in points.
pub struct TouchButton {
    pub action: Action,
    pub centre: DVec2,
    pub radius: f64,
}

/// Two buttons for each thumb, in the bottom corners of a screen of this size.
pub fn touch_buttons(screen: DVec2) -> [TouchButton; 4] {
    let radius = (screen.x / 12.0).min(screen.y / 9.0);
    let y = screen.y - 1.4 * radius;
    let button = |action, x| TouchButton { action, centre: dvec2(x, y), radius };
    [
        button(Action::Left, 1.4 * radius),
        button(Action::Right, 3.8 * radius),
        button(Action::Drop, screen.x - 3.8 * radius),
        button(Action::Jump, screen.x - 1.4 * radius),
    ]
}

/// Turns fingers on the buttons into presses, so the hero need not know about touch.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct TouchPad {
    /// The buttons are hidden until the screen is first touched.
    pub is_shown: bool,
    /// Each action that a finger holds, and since when.
    held: Vec<(Action, Time)>,
}

impl Object for TouchPad {
    fn define(kind: &mut Kind<Self>) {
        kind.named("touch pad").on("touched", Self::touched);
    }
}

impl TouchPad {
    fn touched(&mut self, touch: Touched, cx: &mut Context<Self>) {
        self.is_shown = true;
        let fingers = cx.touches();
        for TouchButton { action, centre, radius } in touch_buttons(cx.screen_size()) {
            // A thumb cannot feel the button, so a near miss counts.
            let is_touched = fingers.iter().any(|finger| finger.on_screen.distance(centre) < 1.2 * radius);
            let place = self.held.iter().position(|&(held, _)| held == action);
            match place {
                None if is_touched => {
                    self.held.push((action, cx.now()));
                    cx.broadcast(Pressed::new(action, touch.at));
                }
                Some(place) if !is_touched => {
                    let (_, since) = self.held.remove(place);
                    cx.broadcast(Released::new(action, touch.at, cx.now() - since));
                }
                _ => {}
            }
        }
    }
}
