"""Files to an aligned, masked scene with a legend and a split; the samples."""
