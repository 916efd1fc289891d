"""The control socket's connections: one request each, answered when it has been carried out."""

import socket

from watchrun.core.messages import Reply, Request
from watchrun.runs.channel import Channel
from watchrun.system.clock import now
from watchrun.system.debug import suppress

MAX_CLIENTS = 64
SPEAK_WITHIN = 10.0
REASSURE_EVERY = 2.0

Client = Channel[Request]


class Clients:
    def __init__(self, listener: socket.socket) -> None:
        self.listener = listener
        self.unheard: dict[Client, float] = {}
        self.waiting: dict[Client, bool] = {}  # and whether each wants a worker to come of it
        self._reassured_at = 0.0

    def accept(self) -> None:
        with suppress(OSError):
            self.unheard[Channel(self.listener.accept()[0], Request)] = now()
        if len(self.unheard) > MAX_CLIENTS:
            self.answer(next(iter(self.unheard)), Reply("too many requests at once"))

    def read(self, client: Client) -> Request | None:
        if client not in self.unheard:
            return None
        requests = client.receive()
        if requests:
            del self.unheard[client]
            return requests[0]
        if client.closed:
            self.answer(client, Reply(client.complaint))
        return None

    def answer(self, client: Client, reply: Reply) -> None:
        self.unheard.pop(client, None)
        self.waiting.pop(client, None)
        client.send(reply)
        client.socket.close()

    def hold(self, client: Client, wants_a_worker: bool = False) -> None:
        self.waiting[client] = wants_a_worker
        if len(self.waiting) > MAX_CLIENTS:
            self.answer(next(iter(self.waiting)), Reply("too many requests at once"))

    def release(self, reply: Reply, no_worker: str = "") -> None:
        """`no_worker` says why a restart or a resume that was held has come to nothing."""
        refusal = Reply(no_worker, generation=reply.generation) if no_worker else reply
        for client, wants_a_worker in list(self.waiting.items()):
            self.answer(client, refusal if wants_a_worker else reply)

    def tidy(self) -> None:
        for client, since in list(self.unheard.items()):
            if now() - since > SPEAK_WITHIN:
                self.answer(client, Reply("no request came"))
        if self.waiting and now() - self._reassured_at > REASSURE_EVERY:
            self._reassured_at = now()
            for client in self.waiting:
                client.send(Reply(pending=True))
