"""Workers that watchrun's rules may be tuned on. Their truths are model-labelled.

Libraries are imported inside each function, since every worker's process loads all of these
modules, and a missing library should skip only the workers that use it.
"""
