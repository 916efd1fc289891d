"""Text that people write or read: keys, units, URLs, and what a worker is told."""
