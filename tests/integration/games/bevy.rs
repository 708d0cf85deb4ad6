//! A world in a headless Bevy app.

use bevy_app::App;
use bevy_ecs::message::Messages;
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use bevy_transform::components::Transform;
use desk_game::bevy::{Desk, DeskPlugin, Emitted, Input, Mirrors};
use desk_game::prelude::*;

use crate::support::puppet::ms;

#[derive(Clone, Serialize, Deserialize)]
struct Rocket(Body);

impl Object for Rocket {
    fn define(kind: &mut Kind<Self>) {
        kind.on("launch", |Rocket(body), speed: f64, cx| {
            body.set_velocity(speed * DVec2::X, cx);
            cx.after(ms(105), ());
        });
        kind.on("burst", |_, (), cx| {
            cx.emit("boom");
            cx.despawn();
        });
    }

    fn spawned(&mut self, cx: &mut Context<Self>) {
        self.0.enter(cx);
    }
}

#[test]
fn the_plugin_passes_time_and_input_in_and_effects_and_transforms_out() {
    let mut world = World::builder().kind::<Space>().kind::<Rocket>().build().unwrap();
    world.spawn(Space::new()).unwrap();
    let [first, second] =
        [0.0, 5.0].map(|y| world.spawn(Rocket(Body::new(Disc::new(dvec2(0.0, y), 1.0)))).unwrap());
    let place = |Rocket(body): &Rocket, world: &World| {
        Transform::from_translation(body.position(world).as_vec2().extend(0.0))
    };
    let mut app = App::new();
    app.add_plugins((TimePlugin, DeskPlugin::new(world).input::<f64>().effect::<&str>().mirror(place)));
    app.insert_resource(TimeUpdateStrategy::ManualDuration(ms(20)));
    let run = |app: &mut App, frames| {
        (0..frames).for_each(|_| app.update());
        let mut all = app.world_mut().query::<(&Mirrors, &Transform)>();
        let mut places: Vec<_> =
            all.iter(app.world()).map(|(it, at)| (it.0, (at.translation.x * 1e3).round())).collect();
        places.sort_by_key(|(id, _)| *id);
        places
    };
    assert_eq!(run(&mut app, 3), [(first, 0.0), (second, 0.0)]);
    app.world_mut().write_message(Input::to(first, 10.0));
    assert_eq!(run(&mut app, 5), [(first, 1000.0), (second, 0.0)]);
    assert_eq!(run(&mut app, 1), [(second, 0.0)]);
    let booms: Vec<_> = app
        .world_mut()
        .resource_mut::<Messages<Emitted<&str>>>()
        .drain()
        .map(|it| (it.time, it.emitter, it.value))
        .collect();
    assert_eq!(booms, [(Time::from_nanos(145_000_001), first, "boom")]);

    app.world_mut().resource_mut::<bevy_time::Time<bevy_time::Virtual>>().pause();
    run(&mut app, 9);
    assert_eq!(app.world_mut().resource_mut::<Desk>().world().now(), Time::from_millis(160));
}
