//! Executes runs one at a time, in the order submitted, on the engine's own threads.
//!
//! One thread of the pool takes run after run while there are any, and each step spreads from there
//! over the others. The pool is not rayon's global one, whose threads may be the very ones that wait.
//!
//! A run goes on though its results are dropped, since it may write what a later one reads. Once the
//! engine is gone too, the runs after the last one whose results are still held can show nothing to
//! anybody. They are stopped, and the threads then end by themselves: nothing here joins them.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};

use gpureel_cpu::Stop;
use parking_lot::Mutex;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::completion::Completion;
use super::staging::Block;
use crate::backend::Stamps;
use crate::backend::injection::{Injector, Point};
use crate::backend::recovery::without_panic;
use crate::{ErrorKind, Result, Statistics};

#[derive(Default)]
pub(super) struct Results {
    pub(super) downloads: Vec<Block>,
    pub(super) stamps: Stamps,
}

pub(super) type Outcome = Result<Results>;

type Job = Box<dyn FnOnce(&Stop) -> Outcome + Send>;

pub(super) struct Queue {
    threads: ThreadPool,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// Oldest first. A thread is at work exactly while there are any.
    in_flight: VecDeque<InFlight>,
    runs: u64,
    is_closed: bool,
}

struct InFlight {
    /// `None` once it has begun.
    job: Option<Job>,
    completion: Arc<Completion>,
    outcome: Arc<OnceLock<Outcome>>,
    tickets: usize,
}

/// An interest in one run.
pub(super) struct Ticket {
    pub(super) completion: Arc<Completion>,
    /// It is there before the run has ended, and the queue has let go of it by then.
    pub(super) outcome: Arc<OnceLock<Outcome>>,
    state: Arc<Mutex<State>>,
}

impl Queue {
    pub(super) fn new(injector: Injector) -> Result<Self> {
        let builder = ThreadPoolBuilder::new().thread_name(|index| format!("gpureel cpu {index}"));
        let builder = builder.start_handler(move |_| {
            let injector = injector.clone();
            gpureel_cpu::veto_allocations(move || injector.at(Point::Temporary).is_some());
        });
        let threads = builder.build().map_err(|error| ErrorKind::NoDevice {
            message: format!("cannot start the CPU backend's threads: {error}"),
        })?;
        Ok(Self { threads, state: Arc::default() })
    }

    pub(super) fn submit(&self, job: impl FnOnce(&Stop) -> Outcome + Send + 'static) -> Ticket {
        let (completion, outcome) = (Arc::new(Completion::new()), Arc::default());
        let mut run = InFlight { job: Some(Box::new(job)), completion, outcome, tickets: 0 };
        let ticket = self.ticket(&mut run);
        let mut state = self.state.lock();
        state.runs += 1;
        state.in_flight.push_back(run);
        if state.in_flight.len() == 1 {
            let state = self.state.clone();
            self.threads.spawn(move || work(&state));
        }
        ticket
    }

    /// The oldest unfinished run, if `is_wanted` for so many being in flight.
    pub(super) fn oldest_if(&self, is_wanted: impl FnOnce(usize) -> bool) -> Option<Ticket> {
        let mut state = self.state.lock();
        let count = state.in_flight.len();
        state.in_flight.front_mut().filter(|_| is_wanted(count)).map(|oldest| self.ticket(oldest))
    }

    fn ticket(&self, run: &mut InFlight) -> Ticket {
        run.tickets += 1;
        let (completion, outcome) = (run.completion.clone(), run.outcome.clone());
        Ticket { completion, outcome, state: self.state.clone() }
    }

    pub(super) fn report(&self, statistics: &mut Statistics) {
        let state = self.state.lock();
        (statistics.runs, statistics.submits) = (state.runs, state.runs);
        statistics.runs_in_flight = state.in_flight.len() as u64;
    }
}

/// Executes runs until none is left.
fn work(state: &Mutex<State>) {
    let begin = |state: &mut State| {
        let oldest = state.in_flight.front_mut()?;
        Some((oldest.job.take()?, oldest.completion.clone()))
    };
    let mut next = begin(&mut state.lock());
    while let Some((job, completion)) = next {
        let outcome = without_panic("the run", || job(&completion.stop));
        // Under one lock, so that a run that has ended is never counted as in flight.
        let mut state = state.lock();
        if let Some(run) = state.in_flight.pop_front() {
            run.outcome.get_or_init(|| outcome);
        }
        completion.end();
        next = begin(&mut state);
        drop(state);
        // A waker is the caller's code, and its panic must not end the queue.
        let _ = catch_unwind(AssertUnwindSafe(|| completion.wake()));
    }
}

impl State {
    fn stop_unobservable_runs(&self) {
        let unwanted = self.in_flight.iter().rev().take_while(|run| run.tickets == 0);
        unwanted.filter(|_| self.is_closed).for_each(|run| run.completion.stop.request());
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        let mut state = self.state.lock();
        state.is_closed = true;
        state.stop_unobservable_runs();
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let mut state = self.state.lock();
        let is_own = |run: &&mut InFlight| Arc::ptr_eq(&run.completion, &self.completion);
        if let Some(run) = state.in_flight.iter_mut().find(is_own) {
            run.tickets -= 1;
            state.stop_unobservable_runs();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::{Receiver, channel};

    use super::*;

    /// A run that goes on until it is stopped. The receiver hears of that.
    fn endless(queue: &Queue) -> (Ticket, Receiver<()>) {
        let (sender, stopped) = channel();
        let ticket = queue.submit(move |stop| {
            while stop.check().is_ok() {
                std::thread::yield_now();
            }
            sender.send(()).unwrap();
            Ok(Results::default())
        });
        (ticket, stopped)
    }

    #[test]
    fn a_panic_is_the_error_of_its_run_and_the_next_one_goes_ahead() {
        let queue = Queue::new(Injector::default()).unwrap();
        let failed = queue.submit(|_| std::panic::resume_unwind(Box::new("a slip")));
        let next = queue.submit(|_| Ok(Results::default()));
        next.completion.wait(None).unwrap();
        assert!(next.outcome.get().unwrap().is_ok());
        let error = failed.outcome.get().unwrap().as_ref().err().unwrap();
        assert!(error.is_device_error() && error.to_string().contains("a slip"), "{error}");
    }

    #[test]
    fn a_run_is_stopped_once_neither_it_nor_a_later_one_can_be_seen() {
        let queue = Queue::new(Injector::default()).unwrap();
        let runs = [(); 3].map(|()| endless(&queue));
        let completions = runs.each_ref().map(|(ticket, _)| ticket.completion.clone());
        let are_stopped = || completions.each_ref().map(|run| run.stop.check().is_err());
        let [(first, _a), (second, _b), (third, last_stopped)] = runs;

        drop((first, third));
        assert_eq!(are_stopped(), [false; 3]);
        drop(queue);
        assert_eq!(are_stopped(), [false, false, true]);
        drop(second);
        assert_eq!(are_stopped(), [true; 3]);
        last_stopped.recv().unwrap();
    }
}
