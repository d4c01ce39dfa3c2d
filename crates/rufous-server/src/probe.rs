//! Sends single requests for a caller who is waiting.

use std::sync::Arc;
use std::time::Duration;

use rufous_model::Plan;
use rufous_run::Job;
use rufous_run::check::Checked;

use crate::error::ApiError;
use crate::server::Server;

/// Each of a probe's requests gets at most this long, whatever the job says.
const LONGEST_PROBE: Duration = Duration::from_secs(30);

pub(crate) fn shorten_timeouts(plan: &mut Plan) {
    let of_sources = plan.sources.iter_mut().filter_map(|source| source.timeout.as_mut());
    let of_judge = plan.judging.judge.iter_mut().map(|it| &mut it.limits.element_timeout);
    for timeout in of_sources.chain(of_judge).chain([&mut plan.limits.element_timeout]) {
        *timeout = LONGEST_PROBE.min(*timeout);
    }
}

/// Tries one of the job's requests, and adds the outcome to `checked`.
pub(crate) async fn probe(
    server: &Server,
    mut job: Job,
    checked: &mut Checked,
) -> Result<(), ApiError> {
    let _in_flight = server.intake.begin_probe()?;
    shorten_timeouts(Arc::make_mut(&mut job.plan));
    let outbound = server.node.outbound();
    checked.probe(&job, outbound).await?;
    checked.warnings.extend(rufous_fresh::probe_version(&job, outbound).await);
    Ok(())
}
