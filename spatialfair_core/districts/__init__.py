"""District plans: neutral ones by the thousand, and searches for the extremes."""
