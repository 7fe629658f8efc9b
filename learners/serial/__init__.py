"""Harmonic Serialism (McCarthy 2000, 2010): derivations, and the search over them."""
