"""The numbers behind a verdict. Times are in seconds."""

# Clocks.
SLEPT_GAP = 6.0  # samples further apart than this mean that the machine, or the watcher, was away
WAKE_GRACE = 10.0

# Waits.
REPLY_SETTLES = 5.0  # a shorter wait for a reply is just part of working
PROMPT_SETTLES = 1.0
STILL_AFTER = 2.5  # a screen this long unchanged is not animated
AFTERMATH = 2.0  # what is drawn this soon after a request or a prompt belongs to it
LONG_SLEEP_SHARE = 0.5  # of the stall window

# Loops.
LOOP_REPEATS = 3
LOOP_PATIENCE = 2.5  # times its longest gap, which allows for a backoff that doubles

# CPU. The dearest spinner measured cost 17% of a core.
HEAVY_CPU = 0.25
CPU_SPAN = 5.0
MOSTLY_RUNNABLE = 0.75  # a starved process gets little CPU, but always wants it

# Network. A keep-alive is a few dozen bytes; a streamed token, with its envelope, over a hundred.
KEEP_ALIVE_BYTES = 200
BULK_BYTES = 256 << 10
DOWNLOAD_BYTES = 32 << 10  # enough, if they came in full packets
FULL_PACKET = 1000

# Confidence.
ACTING = 0.8
BELOW_ACTING = 0.7
GUESS = 0.6
