"""Pixel grids and their place on Earth, partitionings, and the atoms that they share."""

from spatialfair_core.geometry.proj_data import ignore_unusable_proj_data

ignore_unusable_proj_data()
