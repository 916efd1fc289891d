#!/bin/sh
# A legacy batch job: it imports some records, loses its database, and retries for ever.
# The log never goes quiet, and watchrun calls it stalled, looping.
#
#     watchrun --stall-after 5s -- samples/nightly_import.sh

for record in 1 2 3 4 5 6 7 8; do
    echo "$(date '+%F %T') imported record $record"
    sleep 0.5
done

attempt=0
while :; do
    attempt=$((attempt + 1))
    echo "$(date '+%F %T') database unavailable, retrying (attempt $attempt)" >&2
    sleep 1
done
