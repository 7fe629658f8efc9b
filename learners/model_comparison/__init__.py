"""Comparing constraint sets that are fitted to the same observations."""
