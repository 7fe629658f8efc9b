"""Delimited text and workbooks as grids of cells, independent of any tableau layout."""
