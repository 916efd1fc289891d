"""What a worker waits for, by its own words or by its prompt."""
