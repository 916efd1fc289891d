"""A legacy bot that waits for a phone to scan a code. From outside that looks like a hang.

A rule in samples/watchrun.toml says that it is a wait for a person, with a timeout of its own:

    watchrun --config samples/watchrun.toml -- samples/qr_login.py
"""

import time

print("Opening the bank's sign-in page", flush=True)
print("Scan the QR code with your phone", flush=True)
for _ in range(40):
    print("DEBUG session cookie refreshed", flush=True)
    time.sleep(0.5)
print("Signed in", flush=True)
