//! A Gaussian prior on the coefficients of a basis, under any log-concave likelihood.
