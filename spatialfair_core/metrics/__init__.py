"""Totals that add up, the scores computed from them, and measures of fairness."""
