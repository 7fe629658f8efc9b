"""EVAL: the optimal candidates and their probabilities, for grammars and learners alike."""
