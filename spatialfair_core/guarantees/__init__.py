"""Fairness guarantees under demographic shift, for tables and for maps."""
