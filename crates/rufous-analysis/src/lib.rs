//! Result tables, aggregation and the choice of the best setting.
