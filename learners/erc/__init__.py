"""Elementary ranking conditions (ERCs): consistency, entailment, counting and HG feasibility."""
