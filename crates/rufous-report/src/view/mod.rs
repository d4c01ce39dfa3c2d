//! The vocabulary that views are made of. It knows nothing of results, nor of any medium.

mod blocks;
mod cards;
mod charts;
mod text;

pub use self::blocks::{Block, DataTable, Figure, Section, View};
pub(crate) use self::cards::{Card, CardList, Movement};
pub(crate) use self::charts::{
    Dot, GainBar, HeatCell, HeatMap, Plot, PlotLine, Series, Tick, ValueRange,
};
pub(crate) use self::text::{Inline, text};
pub use self::text::{Text, quoted};
