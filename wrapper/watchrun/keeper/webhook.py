"""A short-lived process that POSTs the event on its stdin to the webhook."""

import os
import sys
import urllib.request

from watchrun.keeper.alerts import WEBHOOK_VARIABLE

TIMEOUT = 10.0

if __name__ == "__main__":
    headers = {"Content-Type": "application/json", "User-Agent": "watchrun"}
    request = urllib.request.Request(os.environ[WEBHOOK_VARIABLE], sys.stdin.buffer.read(), headers)
    urllib.request.urlopen(request, timeout=TIMEOUT).close()
