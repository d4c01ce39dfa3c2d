//! The little linear algebra that the model needs.
//!
//! A library would pick its instructions by processor and round differently on each, and a seed
//! must give the same search on every node. For the same reason `exp` and `log` come from `libm`.

use std::ops::{Index, IndexMut};

/// Indexing gives a row.
#[derive(Debug, Clone)]
pub(crate) struct Matrix {
    pub rows: usize,
    pub columns: usize,
    values: Vec<f64>,
}

impl Index<usize> for Matrix {
    type Output = [f64];

    fn index(&self, row: usize) -> &[f64] {
        &self.values[row * self.columns..][..self.columns]
    }
}

impl IndexMut<usize> for Matrix {
    fn index_mut(&mut self, row: usize) -> &mut [f64] {
        &mut self.values[row * self.columns..][..self.columns]
    }
}

pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    // Four sums, so that the additions need not wait for each other.
    let ((a_fours, a_rest), (b_fours, b_rest)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    let mut sums = [0.0; 4];
    for (a, b) in a_fours.iter().zip(b_fours) {
        sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
    }
    let rest: f64 = a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum();
    (sums[0] + sums[2]) + (sums[1] + sums[3]) + rest
}

pub(crate) fn add_scaled(sum: &mut [f64], factor: f64, values: &[f64]) {
    sum.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value);
}

/// Adds `factors[i]` times `row(i)` for each `i`, four at a time to spare memory traffic.
pub(crate) fn add_rows<'a>(sum: &mut [f64], factors: &[f64], row: impl Fn(usize) -> &'a [f64]) {
    let (fours, rest) = factors.as_chunks::<4>();
    for (four, f) in fours.iter().enumerate() {
        let [a, b, c, d] = std::array::from_fn(|lane| &row(4 * four + lane)[..sum.len()]);
        for (at, sum) in sum.iter_mut().enumerate() {
            *sum += (f[0] * a[at] + f[1] * b[at]) + (f[2] * c[at] + f[3] * d[at]);
        }
    }
    for (index, factor) in (4 * fours.len()..).zip(rest) {
        add_scaled(sum, *factor, row(index));
    }
}

impl Matrix {
    pub fn zeros(rows: usize, columns: usize) -> Self {
        Self { rows, columns, values: vec![0.0; rows * columns] }
    }

    pub fn from_fn(rows: usize, columns: usize, value: impl Fn(usize, usize) -> f64) -> Self {
        let mut values = Vec::with_capacity(rows * columns);
        for row in 0..rows {
            values.extend((0..columns).map(|column| value(row, column)));
        }
        Self { rows, columns, values }
    }

    pub fn from_rows(columns: usize, rows: impl IntoIterator<Item: AsRef<[f64]>>) -> Self {
        let mut matrix = Self::zeros(0, columns);
        for row in rows {
            matrix.values.extend_from_slice(row.as_ref());
            matrix.rows += 1;
        }
        matrix
    }

    /// Only the diagonal and what lies below it, which is all that is read of a symmetric matrix.
    pub fn lower_from_fn(size: usize, value: impl Fn(usize, usize) -> f64) -> Self {
        Self::from_fn(size, size, |row, column| if column > row { 0.0 } else { value(row, column) })
    }

    pub fn transposed(&self) -> Self {
        Self::from_fn(self.columns, self.rows, |row, column| self[column][row])
    }

    pub fn times(&self, vector: &[f64]) -> Vec<f64> {
        (0..self.rows).map(|row| dot(&self[row], vector)).collect()
    }

    /// The sum of the rows, each times its factor.
    pub fn combine(&self, factors: &[f64]) -> Vec<f64> {
        let mut sum = vec![0.0; self.columns];
        add_rows(&mut sum, factors, |row| &self[row]);
        sum
    }

    /// Adds `factor` times the lower half of `aᵀb`.
    pub fn add_lower_product(&mut self, factor: f64, a: &Self, b: &Self) {
        // Some rows at a time, so that they stay in the cache.
        for start in (0..a.rows).step_by(64) {
            let mut factors = vec![0.0; (a.rows - start).min(64)];
            for row in 0..self.rows {
                (start..).zip(&mut factors).for_each(|(at, own)| *own = factor * a[at][row]);
                add_rows(&mut self[row][..=row], &factors, |at| &b[start + at]);
            }
        }
    }
}

/// The lower triangle `L` of a symmetric matrix `L Lᵀ`.
pub(crate) struct Cholesky(Matrix);

impl Cholesky {
    /// Reads the lower half. A row that the earlier ones determine keeps a trace of its own variance.
    pub fn new(mut matrix: Matrix) -> Self {
        for row in 0..matrix.rows {
            for column in 0..row {
                let known = dot(&matrix[row][..column], &matrix[column][..column]);
                matrix[row][column] = (matrix[row][column] - known) / matrix[column][column];
            }
            let (own, known) = (matrix[row][row], dot(&matrix[row][..row], &matrix[row][..row]));
            matrix[row][row] = (own - known).max(own * 1e-10).max(f64::MIN_POSITIVE).sqrt();
        }
        Self(matrix)
    }

    pub fn log_determinant(&self) -> f64 {
        (0..self.0.rows).map(|row| 2.0 * libm::log(self.0[row][row])).sum()
    }

    /// `L v`: independent standard normal draws become draws with this covariance.
    pub fn colour(&self, vector: &[f64]) -> Vec<f64> {
        (0..self.0.rows).map(|row| dot(&self.0[row][..=row], &vector[..=row])).collect()
    }

    /// `L⁻¹ v`
    pub fn whiten(&self, mut vector: Vec<f64>) -> Vec<f64> {
        for row in 0..vector.len() {
            vector[row] =
                (vector[row] - dot(&self.0[row][..row], &vector[..row])) / self.0[row][row];
        }
        vector
    }

    /// `L⁻¹ M`
    pub fn whiten_columns(&self, mut matrix: Matrix) -> Matrix {
        let columns = matrix.columns;
        for row in 0..matrix.rows {
            let (done, rest) = matrix.values.split_at_mut(row * columns);
            let own = &mut rest[..columns];
            own.iter_mut().for_each(|value| *value = -*value);
            add_rows(own, &self.0[row][..row], |earlier| &done[earlier * columns..][..columns]);
            let factor = -1.0 / self.0[row][row];
            own.iter_mut().for_each(|value| *value *= factor);
        }
        matrix
    }

    /// `L⁻ᵀ v`
    pub fn finish_solving(&self, mut vector: Vec<f64>) -> Vec<f64> {
        for row in (0..vector.len()).rev() {
            vector[row] /= self.0[row][row];
            let value = vector[row];
            add_scaled(&mut vector[..row], -value, &self.0[row]);
        }
        vector
    }

    pub fn inverse(&self) -> Matrix {
        let size = self.0.rows;
        let identity = Matrix::from_fn(size, size, |row, column| f64::from(row == column));
        let (half, mut inverse) = (self.whiten_columns(identity), Matrix::zeros(size, size));
        inverse.add_lower_product(1.0, &half, &half);
        Matrix::from_fn(size, size, |row, column| inverse[row.max(column)][row.min(column)])
    }
}
