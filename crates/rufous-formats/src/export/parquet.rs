//! Exports rows as a Parquet file with the CSV's columns.

use std::io::{self, Write};
use std::sync::Arc;

use parquet::basic::{Compression, LogicalType, Repetition, Type as Physical};
use parquet::data_type::{ByteArray, ByteArrayType, DataType, DoubleType, Int64Type};
use parquet::errors::{ParquetError, Result};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use parquet::schema::types::Type;
use rufous_model::{AxisValue, Plan, Row, ValueKind};

use super::columns::column_names;

const ROWS_IN_GROUP: usize = 1 << 16;

/// Writes rows one row group at a time. The file is complete only after [`Self::finish`].
pub struct ParquetWriter<'a, W: Write + Send> {
    plan: &'a Plan,
    axis_types: Vec<Physical>,
    file: SerializedFileWriter<W>,
    pending: Vec<Row>,
}

impl<'a, W: Write + Send> ParquetWriter<'a, W> {
    pub fn new(plan: &'a Plan, out: W) -> io::Result<Self> {
        let derived = plan.grid.rules.derived.iter().map(|_| Physical::DOUBLE);
        let axis_types: Vec<_> =
            (0..plan.grid.axes.len()).map(|axis| axis_type(plan, axis)).chain(derived).collect();
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        let file = schema(plan, &axis_types)
            .and_then(|schema| SerializedFileWriter::new(out, schema.into(), properties.into()))
            .map_err(io_error)?;
        Ok(Self { plan, axis_types, file, pending: Vec::new() })
    }

    pub fn write(&mut self, rows: &[Row]) -> io::Result<()> {
        for row in rows {
            self.pending.push(row.clone());
            if self.pending.len() == ROWS_IN_GROUP {
                self.write_group().map_err(io_error)?;
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<()> {
        if !self.pending.is_empty() {
            self.write_group().map_err(io_error)?;
        }
        self.file.close().map(drop).map_err(io_error)
    }

    fn write_group(&mut self) -> Result<()> {
        let (plan, rows) = (self.plan, std::mem::take(&mut self.pending));
        let mut group = self.file.next_row_group()?;
        let queries = || rows.iter().map(|row| &plan.queries[row.element.query as usize]);
        write_texts(&mut group, queries().map(|query| Some(query.text.as_str())))?;
        write_texts(&mut group, queries().map(|query| Some(query.id.as_str())))?;
        for (axis, physical) in self.axis_types.iter().enumerate() {
            let values =
                Vec::from_iter(rows.iter().map(|it| plan.grid.param(it.element.setting, axis)));
            let texts = values.iter().map(|it| (it.kind != ValueKind::Absent).then_some(&*it.text));
            match physical {
                Physical::INT64 => {
                    write_column::<Int64Type>(&mut group, texts.map(|text| text?.parse().ok()))
                }
                Physical::DOUBLE => {
                    write_column::<DoubleType>(&mut group, texts.map(|text| text?.parse().ok()))
                }
                _ => write_texts(&mut group, texts),
            }?;
        }
        for metric in 0..plan.metrics.len() {
            write_column::<DoubleType>(&mut group, rows.iter().map(|row| row.scores[metric].ok()))?;
        }
        let failure_codes: Vec<_> =
            rows.iter().map(|row| Some(row.failure.as_ref()?.kind.to_string())).collect();
        write_texts(&mut group, failure_codes.iter().map(Option::as_deref))?;
        group.close().map(drop)
    }
}

/// Chooses the narrowest type that holds every value of the axis.
fn axis_type(plan: &Plan, axis: usize) -> Physical {
    let all = |fits: fn(&str) -> bool| {
        let fits = |value: &AxisValue| value.kind == ValueKind::Number && fits(&value.text);
        plan.grid.all_values(axis).all(fits)
    };
    if all(|text| text.parse::<i64>().is_ok()) {
        Physical::INT64
    } else if all(|text| text.parse::<f64>().is_ok()) {
        Physical::DOUBLE
    } else {
        Physical::BYTE_ARRAY
    }
}

fn schema(plan: &Plan, axis_types: &[Physical]) -> Result<Type> {
    let text = Physical::BYTE_ARRAY;
    let types = [&[text; 2], axis_types, &vec![Physical::DOUBLE; plan.metrics.len()], &[text]];
    let column = |(name, physical): (String, Physical)| {
        Type::primitive_type_builder(&name, physical)
            .with_repetition(Repetition::OPTIONAL)
            .with_logical_type((physical == text).then_some(LogicalType::String))
            .build()
            .map(Arc::new)
    };
    let columns = column_names(plan).into_iter().zip(types.concat()).map(column);
    Type::group_type_builder("rows").with_fields(columns.collect::<Result<_>>()?).build()
}

fn write_texts<'a>(
    group: &mut SerializedRowGroupWriter<impl Write + Send>,
    cells: impl Iterator<Item = Option<&'a str>>,
) -> Result<()> {
    // A query fills many rows in a row, which share one copy of it.
    let mut last = ByteArray::from("");
    let mut shared = |text: &str| {
        if last.data() != text.as_bytes() {
            last = text.into();
        }
        last.clone()
    };
    write_column::<ByteArrayType>(group, cells.map(|cell| cell.map(&mut shared)))
}

fn write_column<T: DataType>(
    group: &mut SerializedRowGroupWriter<impl Write + Send>,
    cells: impl Iterator<Item = Option<T::T>>,
) -> Result<()> {
    let (mut values, mut is_present) = (Vec::new(), Vec::new());
    for cell in cells {
        is_present.push(i16::from(cell.is_some()));
        values.extend(cell);
    }
    let mut column = group.next_column()?.expect("columns are written as the schema lists them");
    column.typed::<T>().write_batch(&values, Some(&is_present), None)?;
    column.close()
}

/// Converts the error, and keeps the kind of a failed write so that a closed pipe is recognised.
fn io_error(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(cause) => {
            cause.downcast().map_or_else(io::Error::other, |cause| *cause)
        }
        other => io::Error::other(other),
    }
}
