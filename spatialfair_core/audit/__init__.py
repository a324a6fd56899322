"""Whether a gap is real: fair worlds, intervals, verdicts and hot spots."""
