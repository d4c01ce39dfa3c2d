//! Writes rows for other tools: JSON lines, CSV, Parquet and TREC runs.

mod csv;
mod details;
mod json;
mod judgements;
mod parquet;
mod table;
mod trec;

pub use self::csv::{write_csv, write_csv_header, write_records};
pub use self::details::{Details, HitDetails};
pub use self::json::{ResultRow, SourceResult, detailed_row, result_row, write_json_lines};
pub use self::judgements::{
    ExportedPair, write_judgement_csv, write_qrels, write_quepid_book, write_workbench_judgements,
};
pub use self::parquet::ParquetWriter;
pub use self::table::{Table, column_names};
pub use self::trec::write_trec_run;
