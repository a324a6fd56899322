"""Counts, and every score that is computed from them."""
