"""Files that accompany tableaux: a priori rankings, values, priors and learning schedules.

Constraints are always matched by name, never by position.
"""
