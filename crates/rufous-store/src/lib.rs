//! What a run keeps: inputs, parts, the journal and result files.
