"""`watchrun top`: the runs, live, in a terminal."""
