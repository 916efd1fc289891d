"""What a run directory holds, and how earlier formats are read."""
