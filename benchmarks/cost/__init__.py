"""What the prefix costs, beside other tools that relay a terminal, and how that cost grows."""
