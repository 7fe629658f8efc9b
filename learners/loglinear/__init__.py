"""MaxEnt as a log-linear model: maximum likelihood, separation, and inference on weights."""
