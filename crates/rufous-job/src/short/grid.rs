//! Puts a job's grid together, before its requests are read and after.

use rufous_formats::Field;
use rufous_model::{Annotations, Grid, InputError};

use super::uses::Uses;
use super::{axes, baseline, rules};

/// Reads the axes, the baseline and the rules that the job writes out.
pub(super) fn read(root: &Field) -> Result<Grid, InputError> {
    let mut grid = axes::read(root)?;
    grid.baseline = root.optional("baseline", |field| baseline::read(field, &grid))?;
    rules::read(root, &mut grid)?;
    baseline::place(&mut grid);
    Ok(grid)
}

/// Adds what follows from where the placeholders stand, and checks the whole. Returns a warning.
pub(super) fn complete(
    root: &Field,
    grid: &mut Grid,
    mut uses: Uses,
    annotations: &Annotations,
) -> Result<Option<String>, InputError> {
    uses.add_switches(grid);
    uses.check_all_used(root, grid)?;
    let (implied, former) = (uses.implied(grid), (grid.baseline.clone(), grid.index_bound()));
    rules::add_implied(root, grid, implied)?;
    baseline::place(grid);
    // The annotators have already kept a form of each query for a baseline that is off the grid.
    if grid.index_bound() < former.1 && !annotations.rewrites.is_empty() {
        grid.baseline = former.0;
    }
    rules::take_census(root, grid)?;
    let warning = baseline::check(root, grid)?;
    uses.check_embedded(grid)?;
    Ok(warning)
}
