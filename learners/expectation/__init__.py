"""Expectation Driven Learning, with optional indexing of exceptional words."""
