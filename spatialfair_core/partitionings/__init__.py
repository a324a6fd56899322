"""Grids, borders and drawings as zone numbers, and the atoms that they share."""
