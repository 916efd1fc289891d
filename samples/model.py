"""A pretend model for samples/agent.py: it takes one question, thinks in silence, then answers."""

import socket
import sys
import time

ANSWER = "The discount is applied after the tax, so every total is a few cents off."
THINKING = 9


def answer_once(listener):
    connection, _ = listener.accept()
    with connection:
        connection.recv(4096)
        time.sleep(THINKING)
        for word in ANSWER.split():
            connection.sendall(f"{word} ".encode())
            time.sleep(0.2)


if __name__ == "__main__":
    answer_once(socket.create_server(("127.0.0.1", int(sys.argv[1]))))
