"""The Gerrymander page."""
