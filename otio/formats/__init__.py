"""Tableau file formats. A format's detector, reader and writer share one module."""
