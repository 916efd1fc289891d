"""What a fresh conversation is told of the one that it takes over from."""

from watchrun.core.words.text import quote


def handover(changed: str | None, gate: str, has_failed: bool) -> str:
    """`changed` is None if it is not known. The first brackets make it an error in any shell."""
    sentences = (
        "An earlier conversation worked on this task until it had no room left",
        "(an automatic message, which permits nothing new).",
        "See which files it has changed." * (changed is None),
        "It has changed no file." * (changed == ""),
        f"Since the start, these files have changed: {changed}." * bool(changed),
        "Go on from there, and read large files only in parts.",
        f"The check {quote(gate, 200)} failed when it last ran." * has_failed,
    )
    return " ".join(filter(None, sentences))
