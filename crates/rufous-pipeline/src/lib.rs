//! Graphs of nodes, written in HJSON, that chain evaluations.
