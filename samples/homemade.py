"""A home-made agent that can be left alone for a night. Try it in an empty folder:

    watchrun --unattended --gate 'grep -x 42 answer.txt' -- python homemade.py 'Work out 6 * 7'

Its model is a stand-in, which runs into a rate limit and then gets the sum wrong. watchrun sits
out the limit, starts the agent again in the same conversation, and types the failed gate back.
Once the gate has passed, it asks whether anything is left.
"""

import json
import os
import sys
import tempfile
import time
from pathlib import Path

import watchrun

PRICE = 0.02


class RateLimited(Exception):
    retry_after = 3


class LoggedOut(Exception):
    pass


def ask_model(history):
    """Put your own client here. It gives a tool call, or the words that end the turn."""
    time.sleep(0.5)
    if os.environ.get("MODEL_KEY") == "expired":
        raise LoggedOut("the key has expired")
    if len(history) == 1:
        raise RateLimited("too many requests")
    if history[-1]["role"] == "tool":
        return {"say": "I have written the answer to answer.txt."}
    if "has passed" in history[-1]["text"]:
        return {"say": "Nothing is left."}
    return {"write": "answer.txt", "text": "42" if "failed" in history[-1]["text"] else "41"}


class Agent:
    def __init__(self, session):
        self.path, self.spent = Path(session), 0.0
        self.history = json.loads(self.path.read_text() or "[]")
        watchrun.session(session)  # a later attempt finds it in $WATCHRUN_SESSION

    def remember(self, role, text):
        self.history.append({"role": role, "text": text})
        self.path.write_text(json.dumps(self.history))

    def turn(self, message):
        watchrun.turn_start()
        self.remember("user", message)
        while "say" not in (reply := self.think()):
            result = f"wrote {Path(reply['write']).write_text(reply['text'])} characters"
            print(f"{reply['write']}: {result}")
            watchrun.step(reply, result)  # the same pair, again and again, proves a loop
            self.remember("tool", result)
        print(reply["say"])
        watchrun.turn_done(reply["say"])  # the gate runs now

    def think(self):
        try:
            with watchrun.phase("remote"):  # its timeout governs a model that hangs
                reply = ask_model(self.history)
        except RateLimited as error:
            watchrun.limit(error, resets_in=error.retry_after)
            sys.exit(1)
        except LoggedOut as error:
            watchrun.fatal(error)
            sys.exit(1)
        self.spent += PRICE
        watchrun.cost(self.spent)
        return reply


def main():
    if session := os.environ.get("WATCHRUN_SESSION"):
        message = os.environ.get("WATCHRUN_ADVICE", "Carry on.")
    else:
        session = tempfile.mkstemp(".json", "conversation-", ".")[1]
        message = " ".join(sys.argv[1:]) or input("> ")
    agent = Agent(os.path.basename(session))
    while True:
        agent.turn(message)
        message = input("> ")


if __name__ == "__main__":
    main()
