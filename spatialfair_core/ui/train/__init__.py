"""The Train, Compare methods and Runs pages."""
