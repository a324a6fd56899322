"""The Start here page."""
