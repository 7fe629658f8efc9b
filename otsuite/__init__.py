"""The application layer: commands, reports, file conversion and batch processing."""

lazy from otsuite.api import plot_figure, write_report

__all__ = ["plot_figure", "write_report"]
