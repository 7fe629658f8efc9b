"""Phonotactic learning: rankings that generate the observed forms and few others."""
