"""Results as plain sentences and as tables."""
