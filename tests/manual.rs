//! Runs the Rust examples of the manual as doctests.

#[cfg(doctest)]
#[doc = include_str!("../docs/rust.md")]
struct RustGuide;
