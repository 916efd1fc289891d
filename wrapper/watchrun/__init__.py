"""watchrun."""
