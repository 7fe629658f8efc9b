"""The workbench: a local web application on the functions that the commands use."""
