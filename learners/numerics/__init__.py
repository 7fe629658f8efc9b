"""Numerical routines that know nothing of linguistics. Import each from its own module."""
