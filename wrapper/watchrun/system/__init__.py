"""The operating system: clocks, terminals, processes, sockets. Every platform branch is here."""
