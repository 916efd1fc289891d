"""A run's lifecycle: a pure step from a state and an input to a new state and effects.

`machine` has the fence and the table, and is the place to start. Each decision has one owner:

- what the worker said: the judge, whose statement arrives in each verdict;
- whether to type: `keyboard`;
- whether the work is done: `rounds`, once `background` and `gates` have let the gate run;
- how the run ends: `endings`, as one `Ending`.

What is due follows from the state, and is looked for again at every verdict. So an input that is
late or lost, or a pause at a bad moment, can delay an action but cannot cancel it.
"""
