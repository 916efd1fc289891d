"""Workers written after the rules were settled, and scored apart.

Every module in this folder is loaded. `corpus.worker` says how to register a worker. Import
libraries inside its function, since each worker's process loads all of these modules.
"""
