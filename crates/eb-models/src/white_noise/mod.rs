//! The white_noise model.
