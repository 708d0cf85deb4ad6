//! Click to light a fuse. Each burns for exactly 1.76 s, and costs nothing while it does.

use desk_game::prelude::*;

#[derive(Clone, Serialize, Deserialize)]
struct Bomb {
    at: DVec2,
    blasts: u32,
}

#[derive(Clone, Serialize, Deserialize)]
struct Fuse;

impl Object for Bomb {
    fn define(kind: &mut Kind<Self>) {
        kind.on("press", |bomb, press: Press, cx| {
            bomb.at = press.at;
            cx.after(Duration::from_millis(1760), Fuse);
        });
        kind.on("fuse", |bomb, Fuse, _| bomb.blasts += 1);
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        cx.after(Duration::from_millis(1760), Fuse);
    }
}

fn main() -> ExitCode {
    Game::new("hello")
        .spawn(Bomb { at: dvec2(640.0, 360.0), blasts: 0 })
        .draw(|world, canvas| {
            for (_, bomb) in world.all::<Bomb>() {
                canvas.circle(bomb.at, 60.0, Colour::hex(0xd9480f));
                canvas.text(format!("{} blasts", bomb.blasts), bomb.at, Text::new(Colour::WHITE).centred());
            }
        })
        .still_when(|_| true)
        .run()
}
