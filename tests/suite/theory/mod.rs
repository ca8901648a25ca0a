//! Tests: theory.
