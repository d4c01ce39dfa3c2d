//! Which of Kolibri's result files a job writes.

#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct ResultFiles {}

impl ResultFiles {
    pub fn by_query() -> Self {
        Self {}
    }

    pub fn length_of(&self) -> Option<usize> {
        None
    }
}
