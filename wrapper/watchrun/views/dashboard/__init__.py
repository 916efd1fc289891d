"""`watchrun dashboard`: the runs, live, in a browser and for Prometheus."""
