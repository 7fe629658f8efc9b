"""Lexically indexed constraints, which apply only to listed exceptional words."""
