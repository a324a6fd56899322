"""The Compare page. Each view draws itself, and announces its finding."""
