"""Maximum-likelihood fitting of Stochastic OT and Noisy Harmonic Grammar."""
