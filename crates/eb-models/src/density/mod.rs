//! The density model.
