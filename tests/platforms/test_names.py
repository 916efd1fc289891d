"""A wait names the program that waits."""

from harness import tool
from platforms.subjects import linux
from watchrun.system.inspection import process

pytestmark = linux


def names(subject, argv):
    worker = subject(f"os.execv({argv[0]!r}, {argv!r})")
    look = worker.until(lambda look: not look.ran and "python" not in look.tree.waits[0].name)
    return [wait.name for wait in look.tree.waits]


def test_a_program_that_fills_a_role_is_called_by_its_own_name(subject, folder, monkeypatch):
    monkeypatch.setattr(process, "ALTERNATIVES", str(folder))
    (folder / "pager").symlink_to(tool("tail"))
    assert names(subject, [str(folder / "pager"), "-f", "/dev/null"]) == ["tail"]


def test_a_program_that_only_shares_a_roles_name_keeps_it(subject, folder, monkeypatch):
    monkeypatch.setattr(process, "ALTERNATIVES", str(folder))
    (folder / "tail").symlink_to(tool("cat"))
    assert names(subject, [tool("tail"), "-f", "/dev/null"]) == ["tail"]
