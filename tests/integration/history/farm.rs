//! A small game in several versions. The `farm` fixtures are of the first, so it must stay as it is.

use std::path::Path;

use desk_game::WorldBuilder;
use desk_game::prelude::*;

/// Defines a version of a small game. A hen lays on a repeating timer, and is sampled.
macro_rules! version {
    ($module:ident, { $($field:tt)* }, |$kind:ident| $naming:expr) => {
        pub mod $module {
            use super::*;

            #[derive(Clone, Default, Serialize, Deserialize)]
            pub struct Hen {
                pub laid: Vec<(Time, u8)>,
                $($field)*
            }

            impl Hen {
                fn lay(&mut self, size: u8, cx: &mut Context<Self>) {
                    self.laid.push((cx.now(), size + cx.random(0..3)));
                }
            }

            impl Object for Hen {
                fn define($kind: &mut Kind<Self>) {
                    $naming.on_sample(|_, _, _| {}).rate(Rate::hz(7));
                }

                fn spawned(&mut self, cx: &mut Context<Self>) {
                    cx.every(Duration::from_millis(300), 5_u8);
                    cx.send_after(cx.id(), Duration::from_millis(1250), 9_u8);
                    cx.join(Group::named("flock"));
                }
            }
        }
    };
}

version!(first, { pub age: u32 }, |kind| kind.named("hen").on("lay", Self::lay));
version!(patched, { #[serde(default)] pub name: String, #[serde(alias = "age")] pub years: u32 }, |kind| kind
    .named("chicken")
    .alias("hen")
    .on("feed", |_, (): (), _| {})
    .on("lay an egg", Self::lay)
    .handler_alias("lay", "lay an egg"));
version!(aliased, { #[serde(alias = "age")] pub years: u32 }, |kind| kind
    .named("chicken")
    .alias("hen")
    .on("lay an egg", Self::lay)
    .handler_alias("lay", "lay an egg"));
version!(renamed_field, { #[serde(default)] pub years: u32 }, |kind| kind.named("hen").on("lay", Self::lay));
version!(new_field, { pub age: u32, pub name: String }, |kind| kind.named("hen").on("lay", Self::lay));
version!(renamed_kind, { pub age: u32 }, |kind| kind.named("chicken").on("lay", Self::lay));
version!(renamed_handler, { pub age: u32 }, |kind| kind.named("hen").on("lay an egg", Self::lay));

#[derive(Clone, Serialize, Deserialize)]
pub struct Bystander<const N: usize>;

impl<const N: usize> Object for Bystander<N> {
    fn define(kind: &mut Kind<Self>) {
        kind.named(["fox", "farmer"][N]);
    }
}

pub fn farm() -> WorldBuilder {
    World::builder().seed(11).kind::<Bystander<0>>().kind::<first::Hen>()
}

/// One second into the game, with an input on its way.
pub fn first_version(journal: Option<&Path>) -> World {
    let mut world = farm().build().unwrap();
    let hen = world.spawn(first::Hen { age: 3, ..Default::default() }).unwrap();
    let start = world.save().unwrap();
    if let Some(path) = journal {
        world.record(&start, path).unwrap();
    }
    for millis in [400, 1100] {
        world.door().send(hen, Time::from_millis(millis), 20_u8);
    }
    world.advance_to(Time::from_millis(500)).unwrap();
    world.spawn(first::Hen::default()).unwrap();
    world.advance_to(Time::from_secs(1)).unwrap();
    world.stop_recording().unwrap();
    world
}

/// What each hen has laid after two seconds.
pub fn eggs(mut world: World) -> Vec<Vec<(Time, u8)>> {
    world.advance_to(Time::from_secs(2)).unwrap();
    let old = world.all::<first::Hen>().map(|(_, hen)| hen.laid.clone());
    old.chain(world.all::<patched::Hen>().map(|(_, hen)| hen.laid.clone())).collect()
}
