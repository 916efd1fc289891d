"""What can be seen of a worker. A sensor reports; only the assessment judges."""
