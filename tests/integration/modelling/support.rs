//! Short ways to write a process and to read what it says.

use desk_core::WorldBuilder;
use desk_core::process::prelude::*;

pub fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

/// Advances to this millisecond, and returns each emitted string with its time in seconds.
pub fn lines_until(world: &mut World, millis: u64) -> Vec<String> {
    world.advance_to(Time::from_millis(millis)).unwrap();
    let line = |effect: desk_core::Effect| {
        format!("{} {}", effect.time.as_secs_f64(), effect.get::<String>().unwrap())
    };
    world.take_effects().map(line).collect()
}

/// Runs a world for `millis`, and returns its lines joined by commas.
///
/// A fork is run too, and is saved and loaded after every round. It must say the same and reach the same
/// digest, so every scene also tests that its processes can be rebuilt in each of their waits.
pub fn story(builder: &WorldBuilder, world: &mut World, millis: u64) -> String {
    let end = Time::from_millis(millis);
    let mut reloaded = world.fork_with_inputs();
    let mut retold = Vec::new();
    while reloaded.next_deadline().is_some_and(|time| time <= end) {
        reloaded.step().unwrap();
        retold.extend(reloaded.take_effects().map(|effect| effect.get::<String>().unwrap().clone()));
        reloaded = builder.clone().load(&reloaded.save().unwrap()).unwrap();
    }
    reloaded.advance_to(end).unwrap();

    let lines = lines_until(world, millis);
    let told: Vec<_> = lines.iter().map(|line| line.split_once(' ').unwrap().1).collect();
    assert_eq!(told, retold);
    assert_eq!(world.digest(), reloaded.digest());
    lines.join(", ")
}

/// The text of the error with which the world stops within an hour.
pub fn failure(world: &mut World) -> String {
    world.advance_by(hours(1.0)).unwrap_err().to_string()
}

/// Defines a process with public fields that can receive a `u32` or a `char`.
macro_rules! process {
    ($name:ident { $($field:ident: $type:ty),* }, |$p:ident| $body:block) => {
        #[derive(Clone, Serialize, Deserialize)]
        struct $name {
            $($field: $type),*
        }

        impl Process for $name {
            async fn run(&mut self, $p: Proc<Self>) {
                let Self { $($field),* } = self.clone();
                $body
            }

            fn define(kind: &mut Kind<Running<Self>>) {
                kind.receives::<u32>().receives::<char>();
            }
        }
    };
}
pub(super) use process;

/// Emits a formatted line from a process or a handler.
macro_rules! say {
    ($p:expr, $($format:tt)*) => {{
        let line = format!($($format)*);
        $p.emit(line)
    }};
}
pub(super) use say;
