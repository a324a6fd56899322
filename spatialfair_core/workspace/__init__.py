"""What the dashboard keeps for a visitor: scenes, partitionings, results and jobs."""
