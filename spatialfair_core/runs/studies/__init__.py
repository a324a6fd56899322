"""Jobs made of many runs: comparing methods, and recommending what to protect."""
