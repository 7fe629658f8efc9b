"""Definition files as a format: parsing them, and generating or completing tableaux."""
