//! The integration tests, in one binary so that they link once.

mod cli;
mod density;
mod regression;
mod sequence;
mod theory;
