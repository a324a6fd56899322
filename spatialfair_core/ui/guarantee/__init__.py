"""The Guarantee page."""
