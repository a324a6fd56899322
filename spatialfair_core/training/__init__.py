"""Networks, goals, methods, and the one loop that runs them."""
