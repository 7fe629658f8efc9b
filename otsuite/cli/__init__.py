"""Infrastructure that all commands share: option parsing, console output, signals."""
