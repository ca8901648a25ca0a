//! The regression model.
