"""One module per command. The docstring of each command function is its help text."""
