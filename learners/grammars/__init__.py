"""Grammar classes. Each predicts for any tableaux, independently of the learner that found it."""
