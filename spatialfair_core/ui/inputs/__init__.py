"""The Data and Partitionings pages."""
