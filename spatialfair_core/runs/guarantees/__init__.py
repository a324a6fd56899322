"""Certifying tables and maps, and the record of each test."""
