//! Runs each node once, when its inputs are there and as long as some end still asks for it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Instant;

use tokio::runtime::Handle;
use tokio::sync::{mpsc, watch};

use crate::value::{Shape, Value};
use crate::{Context, Host, Pipeline, PipelineReport, State, Task, TaskError};

const NODES_AT_ONCE: usize = 32;

/// A pipeline that has started. It goes on if this is dropped.
#[derive(Clone)]
pub struct RunningPipeline {
    reports: watch::Receiver<PipelineReport>,
    cancel: watch::Sender<bool>,
    is_over: bool,
}

impl RunningPipeline {
    /// The report as it stands.
    pub fn report(&self) -> PipelineReport {
        self.reports.borrow().clone()
    }

    /// The next report, or `None` after the last. It skips those that you were too slow for.
    pub async fn next(&mut self) -> Option<PipelineReport> {
        if self.is_over {
            return None;
        }
        self.is_over = self.reports.changed().await.is_err();
        let report = self.reports.borrow_and_update().clone();
        self.is_over |= report.status.has_ended();
        Some(report)
    }

    /// The last report, once every node has ended.
    pub async fn end(mut self) -> PipelineReport {
        _ = self.reports.wait_for(|report| report.status.has_ended()).await;
        self.report()
    }

    /// Starts no more nodes, and cancels the running jobs. They keep what they have committed.
    pub fn cancel(&self) {
        self.cancel.send_replace(true);
    }
}

pub(crate) fn start(pipeline: Pipeline, id: String, host: Arc<dyn Host>) -> RunningPipeline {
    let (report, reports) = watch::channel(PipelineReport { id, ..pipeline.first_report() });
    let mut subscribers = vec![Vec::new(); pipeline.steps.len()];
    for (at, step) in pipeline.steps.iter().enumerate() {
        step.links.iter().for_each(|link| subscribers[link.source].push(at));
    }
    let cancel = watch::Sender::new(false);
    let runner = Runner {
        states: vec![State::Waiting; subscribers.len()],
        values: vec![Vec::new(); subscribers.len()],
        subscribers,
        pipeline,
        host,
        report,
        cancel: cancel.clone(),
    };
    tokio::spawn(runner.run());
    RunningPipeline { reports, cancel, is_over: false }
}

struct Runner {
    pipeline: Pipeline,
    subscribers: Vec<Vec<usize>>,
    states: Vec<State>,
    /// Each step's outputs, for as long as a subscriber waits.
    values: Vec<Vec<Option<Value>>>,
    host: Arc<dyn Host>,
    report: watch::Sender<PipelineReport>,
    cancel: watch::Sender<bool>,
}

struct Ended {
    step: usize,
    state: State,
    values: Vec<Option<Value>>,
}

impl Runner {
    async fn run(mut self) {
        let (started, (sender, mut endings)) = (Instant::now(), mpsc::unbounded_channel());
        loop {
            self.skip_what_cannot_serve();
            self.start_what_is_ready(&sender);
            if !self.states.contains(&State::Running) {
                break;
            }
            let Ended { step, state, values } = endings.recv().await.expect("we hold a sender");
            self.values[step] = values;
            self.set(step, state, None);
        }
        self.report.send_modify(|report| {
            report.seconds = started.elapsed().as_secs_f64();
            report.conclude();
        });
    }

    fn set(&mut self, step: usize, state: State, message: Option<String>) {
        self.states[step] = state;
        self.report.send_modify(|report| {
            let node = &mut report.nodes[step];
            (node.state, node.message) = (state, message.or(node.message.take()));
        });
    }

    fn is_awaited(&self, step: usize) -> bool {
        self.subscribers[step].iter().any(|at| self.states[*at] == State::Waiting)
    }

    fn skip_what_cannot_serve(&mut self) {
        let mut waiting = self.pipeline.order.clone();
        waiting.retain(|step| self.states[*step] == State::Waiting);
        if *self.cancel.borrow() {
            return waiting.into_iter().for_each(|step| self.set(step, State::Cancelled, None));
        }
        for &step in &waiting {
            let mut sources = self.pipeline.steps[step].links.iter().map(|link| link.source);
            let is_lost = |state: State| state.has_ended() && !state.has_values();
            if let Some(lost) = sources.find(|source| is_lost(self.states[*source])) {
                let name = &self.pipeline.steps[lost].report.component;
                self.set(step, State::Skipped, Some(format!("it needs `{name}`")));
            }
        }
        for &step in waiting.iter().rev() {
            let is_end = self.subscribers[step].is_empty();
            if self.states[step] == State::Waiting && !is_end && !self.is_awaited(step) {
                self.set(step, State::Skipped, Some("no node needs it any more".to_owned()));
            }
        }
    }

    fn start_what_is_ready(&mut self, endings: &mpsc::UnboundedSender<Ended>) {
        let running = self.states.iter().filter(|state| **state == State::Running).count();
        let is_ready = |step: &usize| {
            let links = &self.pipeline.steps[*step].links;
            self.states[*step] == State::Waiting
                && links.iter().all(|link| self.states[link.source].has_values())
        };
        let ready = self.pipeline.order.iter().copied().filter(is_ready);
        for step in Vec::from_iter(ready.take(NODES_AT_ONCE - running)) {
            self.set(step, State::Running, None);
            self.spawn(step, endings.clone());
        }
        for step in 0..self.values.len() {
            if !self.is_awaited(step) {
                self.values[step].clear();
            }
        }
    }

    fn spawn(&mut self, at: usize, endings: mpsc::UnboundedSender<Ended>) {
        let step = &mut self.pipeline.steps[at];
        let inputs = step.links.iter().map(|link| self.values[link.source][link.output?.0].clone());
        let context = Context {
            step: at,
            inputs: inputs.collect(),
            outputs: vec![None; step.outputs.len()],
            ending: State::Done,
            host: self.host.clone(),
            turn: None,
            report: self.report.clone(),
            cancelled: self.cancel.subscribe(),
        };
        let task = step.task.take().expect("a step starts once");
        let (announced, runtime) = (std::mem::take(&mut step.outputs), Handle::current());
        // Not the runtime's blocking pool: waiting nodes could fill it, and the store needs it.
        std::thread::spawn(move || {
            let _runtime = runtime.enter();
            _ = endings.send(perform(task, context, &announced));
        });
    }
}

fn perform(task: Task, mut context: Context, announced: &[(String, Shape)]) -> Ended {
    let (turn, started) = (context.take_turn(), Instant::now());
    let work = || {
        turn?;
        task.0(&mut context)?;
        check_outputs(&context, announced)
    };
    let outcome = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Err(format!("it panicked: {text}").into())
    });
    let state = match &outcome {
        Ok(()) => context.ending,
        Err(_) if context.is_cancelled() => State::Cancelled,
        Err(_) => State::Failed,
    };
    let given = announced.iter().zip(&context.outputs).filter_map(|((name, _), value)| {
        Some(format!("{name}: {}", value.as_ref()?.in_one_line()))
    });
    context.update(|report| {
        (report.seconds, report.gives) = (started.elapsed().as_secs_f64(), given.collect());
        if state == State::Failed {
            report.message = outcome.err().map(|error| error.to_string());
        }
    });
    Ended { step: context.step, state, values: context.outputs }
}

fn check_outputs(context: &Context, announced: &[(String, Shape)]) -> Result<(), TaskError> {
    for ((name, shape), value) in announced.iter().zip(&context.outputs) {
        if !value.as_ref().is_some_and(|value| shape.fits(value)) {
            return Err(format!("it did not give `{name}` as it was announced").into());
        }
    }
    Ok(())
}
