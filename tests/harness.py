"""A scratch watchrun to test against: its own state folder, terminals, and a clean-up."""

import contextlib
import json
import os
import shlex
import shutil
import subprocess
import sys
import textwrap
import threading
import time
from pathlib import Path

import pexpect
import psutil
import pytest

WATCHRUN = str(Path(sys.executable).with_name("watchrun"))
PATIENCE = 40
OUTSIDE = {
    "WATCHRUN_HOME", "WATCHRUN_SOCKET", "NOTIFY_SOCKET", "WATCHDOG_USEC", "WATCHDOG_PID",
    "NO_COLOR", "TMUX", "SSH_TTY", "SSH_CONNECTION", "COLUMNS", "LINES",
}  # fmt: skip

# Shell scripts for workers.
WORKS = "n=0; while :; do n=$((n+1)); echo processed $n | tee -a count; sleep 0.1; done"
HANGS = "rm -f fifo; mkfifo fifo; cat fifo"  # until `Box.release`
EAGER = ("--stall-after", "1s", "--restart", "on-stall", "--backoff", "0")


def until(holds, seconds=PATIENCE, what=None):
    """Poll until `holds()` is true, and give what it returned."""

    def look():
        with contextlib.suppress(psutil.NoSuchProcess):  # one ended between its listing and a read
            return holds()

    deadline = time.monotonic() + seconds
    while not (result := look()):
        assert time.monotonic() < deadline, f"never happened: {what() if what else holds}"
        time.sleep(0.05)
    return result


def alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def stopped(pid):
    return psutil.Process(pid).status() == psutil.STATUS_STOPPED


def escapee():
    """A command that leaves a daemon, deaf to TERM and HUP, whose pid is in the file `escaped`."""
    source = (
        "import os, signal, time; os.fork() and os._exit(0); os.setsid()\n"
        "for each in signal.SIGTERM, signal.SIGHUP: signal.signal(each, signal.SIG_IGN)\n"
        "os.write(os.open('escaped', os.O_CREAT | os.O_WRONLY), b'%d\\n' % os.getpid())\n"
        "time.sleep(99)"
    )
    return shlex.join([sys.executable, "-c", source])


def tool(name):
    """The path of a program that a test needs. Without it the test is skipped, except in CI."""
    if not (path := shutil.which(name)):
        required = os.environ.get("WATCHRUN_REQUIRE_TOOLS") == "1"
        (pytest.fail if required else pytest.skip)(f"{name} is not installed")
    return path


class Terminal:
    """A command on a PTY whose output is read all the time, as a terminal window would."""

    def __init__(self, argv, cwd, env, size=(24, 80)):
        self.child = pexpect.spawn(argv[0], list(argv[1:]), cwd=cwd, env=env, dimensions=size)
        self.child.ptyproc.delayafterclose = 0
        self.pid, self.fd = self.child.pid, self.child.child_fd
        self.output = b""
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        with contextlib.suppress(OSError):
            while data := os.read(self.fd, 1 << 16):
                self.output += data

    def type(self, keys):
        data = keys.encode() if isinstance(keys, str) else keys
        while data:
            data = data[os.write(self.fd, data) :]

    def shows(self, text, times=1):
        data = text.encode() if isinstance(text, str) else text
        until(lambda: self.output.count(data) >= times, what=lambda: (data, self.output[-600:]))
        return True

    def wait(self):
        """Its exit status, negative for a signal."""
        until(lambda: not self.child.isalive(), what=lambda: ("exit", self.output[-600:]))
        return -self.child.signalstatus if self.child.signalstatus else self.child.exitstatus

    def finish(self):
        """Its exit status, once all of its output has been read too."""
        status = self.wait()
        until(lambda: not self._reader.is_alive())
        return status

    def close(self):
        self._reader.join(5)
        self.child.close(force=True)


class Box:
    def __init__(self, root):
        self.root, self.work, self.home = root, root / "work", root / "state"
        (self.work / ".git").mkdir(parents=True)  # config files are not looked for above it
        self.env = {key: value for key, value in os.environ.items() if key not in OUTSIDE} | {
            "WATCHRUN_HOME": str(self.home),
            "WATCHRUN_TEST_BOX": str(root),
            "XDG_CONFIG_HOME": str(root / "config"),
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "TERM": "xterm-256color",
            "no_proxy": "*",
        }
        self._terminals, self._jobs = [], []

    def run(self, *argv, stdin=b"", **env):
        """Any command, with pipes and with no terminal at all."""
        return subprocess.run(
            argv, cwd=self.work, env=self.env | env, input=stdin, capture_output=True,
            timeout=PATIENCE * 2, start_new_session=True,
        )  # fmt: skip

    def job(self, script, on_terminal=False):
        """A bash script as a job of its own, on a terminal or not. Gives its process group."""
        if on_terminal:
            return self.terminal(tool("bash"), "-c", script).pid
        null = subprocess.DEVNULL
        process = subprocess.Popen(
            [tool("bash"), "-c", script], cwd=self.work, env=self.env, stdin=null, stdout=null,
            stderr=null, start_new_session=True,
        )  # fmt: skip
        self._jobs.append(process)
        return process.pid

    def bash(self, script, **options):
        return self.run(tool("bash"), "-c", script, **options)

    def script(self, name, source):
        """Save Python source in the work folder. Gives the shell words that run it."""
        (self.work / name).write_text(textwrap.dedent(source))
        return shlex.join([sys.executable, name])

    def until_pid(self, name="pid"):
        return int(self.until_lines(name)[0])

    def watchrun(self, *words, **options):
        return self.run(WATCHRUN, *words, **options)

    def terminal(self, *argv, size=(24, 80), **env):
        self._terminals.append(Terminal(argv, self.work, self.env | env, size))
        return self._terminals[-1]

    def shell(self):
        """An interactive shell with job control, at its prompt."""
        terminal = self.terminal(tool("bash"), "--norc", "-i", PS1="prompt$ ", HISTFILE="")
        terminal.shows("prompt$ ")
        return terminal

    def tell(self, verb, *words, name="job"):
        """A subcommand that must succeed. Gives what it printed."""
        result = self.watchrun(verb, name, *words)
        assert result.returncode == 0, result.stderr
        return result.stdout.decode()

    def finish(self, script, *flags, name="job", **options):
        """A shell script under watchrun, with pipes, to its end."""
        return self.watchrun("--name", name, *flags, "--", "sh", "-c", script, **options)

    def start(self, script, *flags, name="job", python=False, **env):
        """A shell or Python script under watchrun in a terminal, once its worker has started."""
        command = [sys.executable if python else "sh", "-c", script]
        terminal = self.terminal(WATCHRUN, "--name", name, *flags, "--", *command, **env)
        self.until(lambda run: run["pids"]["relay"] == terminal.pid or run["ended_at"], name)
        return terminal

    def detach(self, script, *flags, name="job", python=False, **env):
        command = [sys.executable if python else "sh", "-c", script]
        result = self.watchrun("--detach", "--name", name, *flags, "--", *command, **env)
        assert result.returncode == 0, result.stderr

    def status(self, name="job"):
        """What `status NAME --json` prints, without the cost of starting it."""
        import msgspec

        from watchrun.runs.home import Home, NoSuchRun
        from watchrun.views.fleet import read_report

        try:
            return json.loads(msgspec.json.encode(read_report(Home(self.home).find(name))))
        except NoSuchRun:
            return None

    def until(self, holds, name="job"):
        """The run's JSON, once `holds` is true of it."""

        def check():
            run = self.status(name)
            return run if run and holds(run) else None

        return until(check, what=lambda: self.status(name))

    def until_state(self, state, name="job"):
        return self.until(lambda run: run["verdict"]["state"] == state, name)

    def events(self, name="job"):
        """What `events NAME --json` prints."""
        import msgspec

        from watchrun.runs.events import EventReader
        from watchrun.runs.home import Home

        return json.loads(msgspec.json.encode(EventReader(Home(self.home).find(name)).read()))

    def until_event(self, kind, times=1, name="job"):
        until(lambda: self.kinds(name).count(kind) >= times, what=lambda: (kind, self.events(name)))
        return [event for event in self.events(name) if event["kind"] == kind][times - 1]

    def until_lines(self, name, count=1):
        """The lines of a file in the work folder, once it has this many whole ones."""
        path = self.work / name
        until(lambda: path.exists() and path.read_bytes().count(b"\n") >= count, what=lambda: path)
        return self.lines(name)

    def release(self):
        """Let a worker that `HANGS` go on."""

        def opened():
            with contextlib.suppress(OSError):
                os.close(os.open(self.work / "fifo", os.O_WRONLY | os.O_NONBLOCK))
                return True

        until(opened)

    def outlast_a_stall(self):
        """Wait as long as it takes `EAGER` to restart a hung run, however slow the machine is."""
        script = 'test $WATCHRUN_ATTEMPT = 1 || exit 0; cd "$(mktemp -d canary.XXXXXX)"; ' + HANGS
        (self.root / "aside").mkdir(exist_ok=True)
        argv = [
            WATCHRUN,
            *EAGER,
            "--stall-after",
            "2s",
            "--name",
            "canary",
            "--",
            "sh",
            "-c",
            script,
        ]
        assert self.run("sh", "-c", 'cd ../aside; exec "$@"', "sh", *argv).returncode == 0

    def stored(self):
        """Every byte in the state folder."""
        return b"".join(path.read_bytes() for path in self.home.rglob("*") if path.is_file())

    def kinds(self, name="job"):
        return [event["kind"] for event in self.events(name)]

    def lines(self, name):
        path = self.work / name
        return path.read_text().splitlines() if path.exists() else []

    def processes(self):
        """Every process started from this box, known by a variable that only it sets."""
        found = psutil.process_iter(["environ"])
        mark = str(self.root)
        return [p for p in found if (p.info["environ"] or {}).get("WATCHRUN_TEST_BOX") == mark]

    def close(self):
        def sweep():
            found = self.processes()
            for process in found:
                with contextlib.suppress(psutil.Error):
                    process.kill()
            return not found

        until(sweep)
        for job in self._jobs:
            job.wait()
        for terminal in self._terminals:
            terminal.close()
        for link in self.home.glob("runs/*/sockets"):  # a killed keeper leaves its folder in /tmp
            with contextlib.suppress(OSError):
                for entry in link.resolve().iterdir():
                    entry.unlink()
                link.resolve().rmdir()
