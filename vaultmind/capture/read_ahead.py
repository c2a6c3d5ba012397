"""Reading and scrubbing turns in a second process, while the first one stores them.

It is a new Python and not a fork, since servers call this from threads. It writes nothing but its pipe, and ends when
the pipe closes.
"""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from vaultmind.capture.redaction import ScrubbedTurn, ScrubInput, scrub_input
from vaultmind.capture.steps import Source, Step, in_spoken_order
from vaultmind.index.bookmarks import Bookmark
from vaultmind.secrets import Scanner

_OBJECTS_PER_COLLECTION = 100_000
_PIPE = 2**20  # bytes, where the system allows: about a hundred turns, so that neither process waits for the other


@contextmanager
def reading_ahead(marks: Mapping[Source, Bookmark | None], scanner: Scanner) -> Iterator[Iterator[Step]]:
    """Start the process, and give what `in_spoken_order` would, scrubbed. If the process fails, the steps end early."""
    command = [sys.executable, "-P", "-X", "utf8", "-m", __name__]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}  # so that it imports this very package
    pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
    with ExitStack() as stack:
        steps: Iterator[Step] = iter(())
        with suppress(OSError):
            process = stack.enter_context(
                subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=nowhere, env=environment, pipesize=_PIPE)
            )
            stack.callback(process.kill)
            assert process.stdin
            assert process.stdout
            with process.stdin:
                pickle.dump((marks, scanner), process.stdin)
            steps = _unpickled(process.stdout)
        yield steps


def _unpickled(pipe: IO[bytes]) -> Iterator[Step]:
    with suppress(OSError, EOFError, pickle.UnpicklingError):
        while True:
            yield pickle.load(pipe)


def _serve() -> None:
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    marks, scanner = pickle.load(sys.stdin.buffer)
    latest: dict[Path, ScrubbedTurn] = {}
    for step in in_spoken_order(marks, scanner):
        path, worktree, _ = step.source
        last = latest.pop(path, None)
        if step.turn:
            # The vault will most likely hold what the last turn left. If not, the Orchestrator scrubs the turn again.
            before, hints = (last.turn.as_dialogue().final_reply, last.hints) if last else ("", "")
            latest[path] = scrub_input(scanner, ScrubInput(step.turn, worktree.path, before, hints))
        pickle.dump(step._replace(scrubbed=latest.get(path)), sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
