"""A legacy job that prints nothing. watchrun calls it progressing, from the files it writes.

cd "$(mktemp -d)" && watchrun --stall-after 5s -- python PATH/TO/samples/silent_export.py
"""

import time
from pathlib import Path

for page in range(1, 31):
    rows = (f"{page},{row},{page * row % 97}" for row in range(100))
    Path(f"export-{page:03d}.csv").write_text("\n".join(rows))
    time.sleep(1)
