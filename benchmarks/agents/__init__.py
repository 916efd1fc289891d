"""Real coding agents, left alone under watchrun with a model that misbehaves."""
