"""What the guided tour computes."""
