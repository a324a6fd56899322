"""Runs and the workspace on disk, and the background jobs that make them."""
