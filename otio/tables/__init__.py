"""Table parsing: from a grid of cells to the constructor arguments of `Tableaux`."""
