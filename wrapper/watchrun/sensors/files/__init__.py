"""The file and git sensors: what changed, whether it is new, and whether this run did it."""
