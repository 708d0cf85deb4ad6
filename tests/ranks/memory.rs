//! The memory of each rank falls with the number of ranks. It needs real processes, because ranks that are
//! threads free each other's letters.

use std::fs;

use desk_all_examples::network::model::{self, Layout};
use desk_core::{Time, WorldBuilder};

use crate::equality::{plain, sharded};
use crate::launch::on_ranks;

const LAYOUT: Layout = Layout { routers: 60_000, is_skewed: false };
/// Every rank needs room for one part of a checkpoint, however few routers it has.
const BUFFER_BYTES: f64 = 2.5e6;

/// The most bytes that this thread had allocated during `work`.
fn peak_of(work: impl FnOnce()) -> f64 {
    allocation_counter::measure(work).bytes_max as f64
}

#[test]
fn a_rank_needs_only_its_share_of_the_memory_to_run_to_checkpoint_and_to_load() {
    on_ranks(&[1, 2, 4], |ranks, folder| {
        let path = folder.join("network.desk");
        let peaks = |builder: WorldBuilder| {
            let running = peak_of(|| {
                let mut world = model::build(builder.clone(), LAYOUT, true).unwrap();
                world.advance_to(Time::from_millis(5)).unwrap();
                world.digest();
                world.checkpoint(&path).unwrap();
            });
            let loading = peak_of(|| drop(model::kinds(builder, true).load_checkpoint(&path).unwrap()));
            [running, loading]
        };
        let figures = folder.join("whole.json");
        if ranks.count() == 1 {
            return fs::write(figures, serde_json::to_vec(&peaks(plain())).unwrap()).unwrap();
        }
        let whole: [f64; 2] = serde_json::from_slice(&fs::read(figures).unwrap()).unwrap();
        for (own, whole) in peaks(sharded(ranks, 1)).into_iter().zip(whole) {
            let fair_share = whole / ranks.count() as f64;
            assert!(
                own < 1.1 * fair_share + BUFFER_BYTES,
                "{ranks:?} had {own} bytes, and one process {whole}"
            );
        }
    });
}
