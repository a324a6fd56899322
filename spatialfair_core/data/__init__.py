"""What is scored or learnt from: observations, sources, legends, scenes and splits."""
