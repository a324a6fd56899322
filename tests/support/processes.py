"""Commands in real processes, which are sent a signal at an exact moment."""

import fnmatch
import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from subprocess import CompletedProcess

from spatialfair_core.cli import main
from tests.browser.driver import COMMAND

# Forked from one server, so that torch is imported only once.
_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["spatialfair_core.jobs.resume", __name__])


def command(*arguments, signal=None, before=None, file_size=None):
    """`signal` comes just `before` a file that matches this pattern is moved into place."""
    with tempfile.TemporaryDirectory() as scratch:
        logs = Path(scratch, "out"), Path(scratch, "err")
        words = ["spatialfair", *map(str, arguments)]
        process = _CONTEXT.Process(
            target=_run, args=(words, dict(os.environ), logs, signal, before, file_size)
        )
        process.start()
        process.join()
        return CompletedProcess(words, process.exitcode, *(each.read_text() for each in logs))


def _run(words, environment, logs, signal, before, file_size):
    signals = [signal] if signal else []

    def on_event(event, arguments):
        if signals and event == "os.rename" and fnmatch.fnmatch(arguments[1], f"*/{before}"):
            os.kill(os.getpid(), signals.pop())

    for descriptor, log in enumerate(logs, 1):
        os.dup2(os.open(log, os.O_WRONLY | os.O_CREAT), descriptor)
    if file_size:
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_size, file_size))
    os.environ.update(environment)
    sys.argv = words
    sys.addaudithook(on_event)
    main()


def spatialfair(*arguments):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True)
