"""Files to forward: the HTML report, and a replay as an animation."""
