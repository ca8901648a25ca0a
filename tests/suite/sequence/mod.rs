//! Tests: sequence.
