"""Whole jobs, from their inputs to a folder of results, and the queue that runs them."""
