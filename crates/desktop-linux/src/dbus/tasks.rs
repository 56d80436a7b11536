//! Running tasks side by side.

use std::mem::replace;
use std::pin::pin;
use std::task::Poll;

use desktop::backend::Result;

/// Advances the tasks side by side, so that their calls share round trips.
pub(crate) async fn all<F: Future>(tasks: impl IntoIterator<Item = F>) -> Vec<F::Output> {
    let mut tasks: Vec<_> = tasks.into_iter().map(|task| (Box::pin(task), None)).collect();
    std::future::poll_fn(|context| {
        for (task, output) in tasks.iter_mut().filter(|(_, output)| output.is_none()) {
            if let Poll::Ready(ready) = task.as_mut().poll(context) {
                *output = Some(ready);
            }
        }
        if tasks.iter().all(|(_, output)| output.is_some()) { Poll::Ready(()) } else { Poll::Pending }
    })
    .await;
    tasks.into_iter().filter_map(|(_, output)| output).collect()
}

/// Like `all`, failing with the first failure.
pub(crate) async fn try_all<T, F>(tasks: impl IntoIterator<Item = F>) -> Result<Vec<T>>
where
    F: Future<Output = Result<T>>,
{
    all(tasks).await.into_iter().collect()
}

/// Like `all`, for two tasks of different kinds.
pub(crate) async fn join<A: Future, B: Future>(one: A, other: B) -> (A::Output, B::Output) {
    let (mut one, mut other) = (pin!(one), pin!(other));
    let (mut first, mut second) = (Poll::Pending, Poll::Pending);
    std::future::poll_fn(|context| {
        if first.is_pending() {
            first = one.as_mut().poll(context);
        }
        if second.is_pending() {
            second = other.as_mut().poll(context);
        }
        match (replace(&mut first, Poll::Pending), replace(&mut second, Poll::Pending)) {
            (Poll::Ready(first), Poll::Ready(second)) => Poll::Ready((first, second)),
            unfinished => {
                (first, second) = unfinished;
                Poll::Pending
            }
        }
    })
    .await
}
