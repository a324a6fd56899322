"""Files to an aligned, masked scene with a legend and a split; the samples."""

from spatialfair_core.scenes.proj_data import ignore_unusable_proj_data

ignore_unusable_proj_data()
