//! A consumer that starts on the first batches while its producer makes the rest.
//!
//! Invariant: neither side ever waits. A side that cannot go on ends its task, and the other side starts
//! it again. So a stream works on one thread as well as on many.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use super::{Graph, Node, Task};
use crate::base::lock::lock;

struct Stream<B, P, C> {
    /// The most batches that may wait.
    room: usize,
    producer: Mutex<P>,
    consumer: Mutex<C>,
    flow: Mutex<Flow<B>>,
}

/// The state of a stream in one run.
struct Flow<B> {
    batches: VecDeque<B>,
    /// How many batches have been produced.
    made: usize,
    /// The producer has stopped because the buffer is full.
    is_stalled: bool,
    /// The consumer is running, or its task has been added.
    is_consuming: bool,
}

impl<B> Flow<B> {
    fn new() -> Self {
        Self { batches: VecDeque::new(), made: 0, is_stalled: false, is_consuming: false }
    }
}

impl<'a, D: ?Sized + Sync + 'a> Graph<'a, D> {
    /// Adds a task that is a pipeline. `produce` is asked for batch 0, 1 and so on until it gives `None`,
    /// and meanwhile `consume` is given the batches in order. At most `room` batches wait between the two.
    pub fn stream<B: Send + 'a>(
        &mut self,
        name: impl Into<Cow<'static, str>>,
        room: usize,
        produce: impl FnMut(usize, &D) -> Option<B> + Send + 'a,
        consume: impl FnMut(B, &D) + Send + 'a,
    ) -> Node<()> {
        let stream = Arc::new(Stream {
            room: room.max(1),
            producer: Mutex::new(produce),
            consumer: Mutex::new(consume),
            flow: Mutex::new(Flow::new()),
        });
        self.add(name, move |task| {
            *lock(&stream.flow) = Flow::new();
            Arc::clone(&stream).produce(task);
        })
    }
}

impl<B: Send, P: Send, C: Send> Stream<B, P, C> {
    fn produce<'a, D: ?Sized + Sync>(self: Arc<Self>, task: &Task<'_, 'a, D>)
    where
        Self: 'a,
        P: FnMut(usize, &D) -> Option<B>,
        C: FnMut(B, &D),
    {
        let mut number = lock(&self.flow).made;
        loop {
            let Some(batch) = lock(&self.producer)(number, task.data()) else { return };
            let mut flow = lock(&self.flow);
            flow.batches.push_back(batch);
            number += 1;
            flow.made = number;
            flow.is_stalled = flow.batches.len() >= self.room;
            if !flow.is_consuming {
                flow.is_consuming = true;
                let stream = Arc::clone(&self);
                task.spawn(move |task| stream.consume(task));
            }
            if flow.is_stalled {
                return;
            }
        }
    }

    fn consume<'a, D: ?Sized + Sync>(self: Arc<Self>, task: &Task<'_, 'a, D>)
    where
        Self: 'a,
        P: FnMut(usize, &D) -> Option<B>,
        C: FnMut(B, &D),
    {
        loop {
            let mut flow = lock(&self.flow);
            flow.is_consuming = !flow.batches.is_empty();
            let Some(batch) = flow.batches.pop_front() else { return };
            if flow.is_stalled {
                flow.is_stalled = false;
                let stream = Arc::clone(&self);
                task.spawn(move |task| stream.produce(task));
            }
            drop(flow);
            lock(&self.consumer)(batch, task.data());
        }
    }
}
