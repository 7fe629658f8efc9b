"""One writer per output format. Each renders the elements that `layout` produces."""
