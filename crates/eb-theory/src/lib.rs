//! Small-ball probabilities and contraction rates of empirical Bayes posteriors.
