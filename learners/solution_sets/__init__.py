"""Solution sets: all grammars that fit some data equally well, and where they disagree."""
