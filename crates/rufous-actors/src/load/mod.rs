//! Adaptive concurrency: workers' gauges measure an origin, and the coordinator's controller sets its load.

mod controller;
mod gauge;
#[cfg(test)]
mod tests;
mod trial;

pub(crate) use self::controller::Controller;
pub(crate) use self::gauge::Gauge;
