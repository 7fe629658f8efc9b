"""Helpers for all tests: small tableaux, brute force, outside material and the command line."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT / "sample_tableaux"
