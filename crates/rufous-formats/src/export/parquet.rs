//! Exports rows as a Parquet file with the CSV's columns.

use std::io::{self, Write};
use std::mem::take;
use std::sync::Arc;

use parquet::basic::{Compression, LogicalType, Repetition, Type as Physical};
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DoubleType, Int64Type};
use parquet::errors::{ParquetError, Result};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type;
use rufous_model::Row;

use super::table::{Cell, ColumnType, Table};

const LINES_IN_GROUP: usize = 1 << 16;

/// Writes a table one row group at a time. The file is complete only after [`Self::finish`].
pub struct ParquetWriter<W: Write + Send> {
    file: SerializedFileWriter<W>,
    pending: Vec<Column>,
    pending_lines: usize,
}

/// One column of the row group that is being filled.
struct Column {
    /// The cells that are not empty.
    values: Values,
    /// For each line, 1 if its cell is not empty, and else 0.
    is_present: Vec<i16>,
}

enum Values {
    Texts(Vec<ByteArray>),
    Wholes(Vec<i64>),
    Reals(Vec<f64>),
    Flags(Vec<bool>),
}

impl<W: Write + Send> ParquetWriter<W> {
    pub fn new(table: &Table, out: W) -> io::Result<Self> {
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        let file = schema(table)
            .and_then(|schema| SerializedFileWriter::new(out, schema.into(), properties.into()));
        Ok(Self {
            file: file.map_err(io_error)?,
            pending: table.types().map(Column::new).collect(),
            pending_lines: 0,
        })
    }

    pub fn write(&mut self, table: &Table, rows: &[Row]) -> io::Result<()> {
        for cells in rows.iter().flat_map(|row| table.lines(row)) {
            self.pending.iter_mut().zip(cells).for_each(|(column, cell)| column.push(cell));
            self.pending_lines += 1;
            if self.pending_lines == LINES_IN_GROUP {
                self.write_group().map_err(io_error)?;
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<()> {
        if self.pending_lines > 0 {
            self.write_group().map_err(io_error)?;
        }
        self.file.close().map(drop).map_err(io_error)
    }

    fn write_group(&mut self) -> Result<()> {
        let mut group = self.file.next_row_group()?;
        for column in &mut self.pending {
            column.drain_into(
                group.next_column()?.expect("columns are written as the schema lists them"),
            )?;
        }
        self.pending_lines = 0;
        group.close().map(drop)
    }
}

impl Column {
    fn new(column_type: ColumnType) -> Self {
        let values = match column_type {
            ColumnType::Text => Values::Texts(Vec::new()),
            ColumnType::Whole => Values::Wholes(Vec::new()),
            ColumnType::Real => Values::Reals(Vec::new()),
            ColumnType::Flag => Values::Flags(Vec::new()),
        };
        Self { values, is_present: Vec::new() }
    }

    fn push(&mut self, cell: Cell) {
        let pushed = match (&mut self.values, cell) {
            (Values::Texts(texts), Cell::Text(text)) => {
                // A query fills many lines in a row, which share one copy of it.
                let same = texts.last().filter(|last| last.data() == text.as_bytes()).cloned();
                texts.push(same.unwrap_or_else(|| ByteArray::from(&*text)));
                true
            }
            (Values::Wholes(wholes), Cell::Text(text)) => {
                text.parse().map(|it| wholes.push(it)).is_ok()
            }
            (Values::Reals(reals), Cell::Text(text)) => {
                text.parse().map(|it| reals.push(it)).is_ok()
            }
            (Values::Wholes(wholes), Cell::Number(number)) => {
                wholes.push(number as i64);
                true
            }
            (Values::Reals(reals), Cell::Number(number)) => {
                reals.push(number);
                true
            }
            (Values::Flags(flags), Cell::Flag(flag)) => {
                flags.push(flag);
                true
            }
            _ => false,
        };
        self.is_present.push(i16::from(pushed));
    }

    fn drain_into(&mut self, mut writer: SerializedColumnWriter) -> Result<()> {
        let is_present = take(&mut self.is_present);
        let levels = Some(&is_present[..]);
        match &mut self.values {
            Values::Texts(texts) => {
                writer.typed::<ByteArrayType>().write_batch(&take(texts), levels, None)
            }
            Values::Wholes(wholes) => {
                writer.typed::<Int64Type>().write_batch(&take(wholes), levels, None)
            }
            Values::Reals(reals) => {
                writer.typed::<DoubleType>().write_batch(&take(reals), levels, None)
            }
            Values::Flags(flags) => {
                writer.typed::<BoolType>().write_batch(&take(flags), levels, None)
            }
        }?;
        writer.close()
    }
}

fn schema(table: &Table) -> Result<Type> {
    let column = |(name, column_type): (&str, ColumnType)| {
        let physical = match column_type {
            ColumnType::Text => Physical::BYTE_ARRAY,
            ColumnType::Whole => Physical::INT64,
            ColumnType::Real => Physical::DOUBLE,
            ColumnType::Flag => Physical::BOOLEAN,
        };
        Type::primitive_type_builder(name, physical)
            .with_repetition(Repetition::OPTIONAL)
            .with_logical_type((column_type == ColumnType::Text).then_some(LogicalType::String))
            .build()
            .map(Arc::new)
    };
    let columns = table.names().zip(table.types()).map(column);
    Type::group_type_builder("rows").with_fields(columns.collect::<Result<_>>()?).build()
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
