"""Which kernel interfaces may be used."""

import os
import sys

MACOS = sys.platform == "darwin"

# WATCHRUN_PORTABLE=1 holds Linux to what macOS offers, so that those paths can be tested.
LINUX = sys.platform == "linux" and os.environ.get("WATCHRUN_PORTABLE") != "1"
