"""A run's lifecycle: a pure step from a state and an input to a new state and effects.

`machine` has the fence and the table, and is the place to start. Its answers are in `commands`,
`attempts`, `gates`, `stalls`, `outages`, `budgets` and `answers`. Whatever types asks `keyboard`.
"""
