//! Serves a run's rows as a download, which is written while it is sent.

use std::io::{self, BufWriter, Write};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::{Path, State};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use rufous_results::{ExportFormat, Results, Rows};
use rufous_run::JobId;
use serde::Deserialize;
use tokio::runtime::Handle;
use tokio::sync::{OwnedSemaphorePermit, mpsc};
use utoipa::{IntoParams, ToSchema};

use crate::download::download;
use crate::error::ApiError;
use crate::extract::{FreshReadParams, ParamsWithFreshRead};
use crate::fresh_read::{freshness_headers, open_results};
use crate::openapi::{BadInput, Busy, JobIdInPath, Unknown};
use crate::server::Server;

const CHUNK_BYTES: usize = 64 << 10;
const CHUNKS_BUFFERED: usize = 4;
/// An export is broken off if its caller reads nothing for this long.
const IDLE_TIMEOUT: Duration = Duration::from_secs(120);

pub(crate) fn routes() -> Router<Arc<Server>> {
    Router::new().route("/api/v1/jobs/{id}/export", get(export))
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct ExportParams {
    #[param(inline)]
    format: DownloadFormat,
    /// Adds each ranking's ids, scores and grades. A table then has a line for each hit.
    rankings: bool,
    /// Adds each request's latency.
    latency: bool,
}

#[derive(Clone, Copy, Default, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[schema(default = "jsonl")]
enum DownloadFormat {
    #[default]
    Jsonl,
    Csv,
    Parquet,
}

/// Downloads a run's rows.
#[utoipa::path(
    get, path = "/api/v1/jobs/{id}/export", operation_id = "exportRows", tag = "Results",
    params(FreshReadParams, JobIdInPath, ExportParams),
    responses(
        (status = 200, description = "Done",
            content(("application/x-ndjson"), ("text/csv"), ("application/vnd.apache.parquet"))),
        BadInput, Unknown, Busy,
    ),
)]
async fn export(
    State(server): State<Arc<Server>>,
    Path(id): Path<JobId>,
    ParamsWithFreshRead(params, fresh): ParamsWithFreshRead<ExportParams>,
) -> Result<Response, ApiError> {
    let results = open_results(&server, &id, fresh).await?;
    let in_progress = server.intake.begin_export()?;
    let (format, extension, content_type) = match params.format {
        DownloadFormat::Jsonl => (ExportFormat::JsonLines, "jsonl", "application/x-ndjson"),
        DownloadFormat::Csv => (ExportFormat::Csv, "csv", "text/csv; charset=utf-8"),
        DownloadFormat::Parquet => {
            (ExportFormat::Parquet, "parquet", "application/vnd.apache.parquet")
        }
    };
    let file_name = format!("{}-{}.{extension}", results.run().plan.name, results.run().id);
    let headers = freshness_headers(&results);
    let mut rows = Rows::new();
    if params.rankings {
        rows = rows.with_ids();
    }
    if params.latency {
        rows = rows.with_latency();
    }
    let body = stream_rows(results, format, rows, in_progress);
    Ok((headers, download(&file_name, content_type, body)).into_response())
}

/// Writes the rows on a thread of its own, into a body that is sent meanwhile.
/// An error breaks the transfer off, so that a part of the rows never passes for all.
fn stream_rows(
    results: Results,
    format: ExportFormat,
    rows: Rows,
    in_progress: OwnedSemaphorePermit,
) -> Body {
    let (sender, chunks) = mpsc::channel(CHUNKS_BUFFERED);
    let writer = tokio::task::spawn_blocking(move || {
        let _in_progress = in_progress;
        let out = BufWriter::with_capacity(CHUNK_BYTES, ChunkSender(sender));
        Handle::current().block_on(results.export(format, rows, out))
    });
    let stream = futures_util::stream::try_unfold((chunks, writer), |(mut chunks, writer)| async {
        if let Some(chunk) = chunks.recv().await {
            return Ok(Some((chunk, (chunks, writer))));
        }
        match writer.await? {
            Ok(_) => Ok(None),
            Err(error) => {
                tracing::warn!(%error, "an export was broken off");
                Err(io::Error::other(error))
            }
        }
    });
    Body::from_stream(stream)
}

/// Hands each write to the response's body, and blocks while the caller lags behind.
struct ChunkSender(mpsc::Sender<Bytes>);

impl Write for ChunkSender {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let sending = self.0.send_timeout(Bytes::copy_from_slice(bytes), IDLE_TIMEOUT);
        // The export already runs in a `block_on`, which has to be left before another begins.
        let sent = tokio::task::block_in_place(|| Handle::current().block_on(sending));
        sent.map_err(|_| io::ErrorKind::BrokenPipe)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
