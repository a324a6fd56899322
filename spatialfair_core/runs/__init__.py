"""Whole jobs, from their inputs to a folder of results."""
