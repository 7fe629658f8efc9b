"""Tolerances for comparing floating-point harmonies."""

HARMONY_TIE_TOLERANCE = 1e-13
"""Harmonies with a smaller relative difference differ only by rounding error, and are tied.

`HarmonicGrammar` needs no tolerance, because it compares harmonies in exact arithmetic.
"""
