//! A consumer that starts on the first batches while its producer makes the rest.
//!
//! Invariant: neither side ever waits. Each ends its task when it cannot go on, and the other starts it
//! again, so a stream works on one thread as on many.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use super::{Graph, Node, Task};
use crate::base::lock::lock;

struct Stream<B, P, C> {
    room: usize,
    producer: Mutex<P>,
    consumer: Mutex<C>,
    flow: Mutex<Flow<B>>,
}

struct Flow<B> {
    batches: VecDeque<B>,
    made: usize,
    /// The producer has stopped because the buffer is full.
    is_stalled: bool,
    is_consuming: bool,
}

impl<'a, D: ?Sized + Sync + 'a> Graph<'a, D> {
    /// Adds a task that is a pipeline. `produce` is asked for batch 0, 1 and so on until it gives `None`,
    /// and `consume` is given them in order, beside it. At most `room` batches wait between the two.
    pub fn stream<B: Send + 'a>(
        &mut self,
        name: impl Into<Cow<'static, str>>,
        room: usize,
        produce: impl FnMut(usize, &D) -> Option<B> + Send + 'a,
        consume: impl FnMut(B, &D) + Send + 'a,
    ) -> Node<()> {
        let fresh = || Flow { batches: VecDeque::new(), made: 0, is_stalled: false, is_consuming: false };
        let stream = Arc::new(Stream {
            room: room.max(1),
            producer: Mutex::new(produce),
            consumer: Mutex::new(consume),
            flow: Mutex::new(fresh()),
        });
        self.add(name, move |task| {
            *lock(&stream.flow) = fresh();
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
            (flow.made, flow.is_stalled) = (number, flow.batches.len() >= self.room);
            if !std::mem::replace(&mut flow.is_consuming, true) {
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
            if std::mem::take(&mut flow.is_stalled) {
                let stream = Arc::clone(&self);
                task.spawn(move |task| stream.produce(task));
            }
            drop(flow);
            lock(&self.consumer)(batch, task.data());
        }
    }
}
