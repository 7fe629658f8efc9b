"""Recursive Constraint Demotion over serial derivations."""
