"""A run's lifecycle: `step(life, event, now, guards) -> (life, effects)`, behind the fence."""
