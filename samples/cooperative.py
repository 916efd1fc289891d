"""A worker that says what it is doing. Run bare, the calls do nothing.

watchrun --timeout m2m_external=10s -- python samples/cooperative.py
"""

import time

import watchrun

for invoice in range(1, 6):
    with watchrun.phase("m2m_external"):
        time.sleep(3)  # stands for a call to a payment provider
    watchrun.progress(f"invoice {invoice} paid")
