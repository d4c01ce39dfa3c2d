//! The parts of the OpenAPI document that no request or response type of this crate supplies.
//!
//! The types of other crates cannot derive `ToSchema`, since the library must not compile utoipa.
//! Each `...Schema` struct here describes one of them, and is never built. The end-to-end tests
//! compare these structs with real answers, key by key.

mod error_responses;
mod job_schemas;
mod kolibri_schemas;
mod pipeline_schemas;
mod result_schemas;
mod value_schemas;

pub(crate) use self::error_responses::{
    BadInput, Busy, Conflict, NotJson, TooLarge, Unknown, add_error_responses,
};
pub(crate) use self::job_schemas::{
    CheckedSchema, FanOutSchema, JobIdInPath, JobReportSchema, JobStatusSchema, NodeReportSchema,
};
pub(crate) use self::kolibri_schemas::{ExecutionResultSchema, ExecutionSchema, KolibriJobSchema};
pub(crate) use self::pipeline_schemas::{PipelineIdInPath, PipelineReportSchema};
pub(crate) use self::result_schemas::{
    FreshenerSchema, HistorySchema, LeaderboardSchema, ResultRowSchema, TimingsSchema,
};
pub(crate) use self::value_schemas::{base64_files, null, text_or_object};
