"""The Compare page. Each view draws itself, and returns its finding."""
