//! Readers of judgements, queries, query and click logs, documents, dictionaries, runs, value lists, weights and plain tables.
//!
//! Each takes the file's bytes, and its name for messages. Where a file could be read in two ways,
//! the reader stops or warns.

mod cells;
mod clicks;
mod column_names;
mod dictionary;
mod documents;
mod foreign;
mod formula_guard;
mod input;
mod json;
mod judgements;
mod lines;
mod lookalikes;
mod messages;
mod number;
mod queries;
mod reference_answer;
mod run;
mod table;
mod value_list;
mod weights;

pub use cells::{Cells, CellsOptions, read_cells};
pub use clicks::{ClickOptions, read_clicks};
pub use dictionary::{DictionaryFormat, DictionaryOptions, ReadDictionary, read_dictionary};
pub use documents::read_documents;
pub use formula_guard::guard_formula;
pub use judgements::{
    Rating, ReadJudgements, read_judgements, read_ratings, read_stored_judgements,
};
pub use queries::{QueryRow, QueryTable, judged_queries, read_queries, read_searches};
pub use run::{TrecRun, read_run};
pub use value_list::read_lines;
pub use weights::{WeightColumns, read_weights, split_cells};
