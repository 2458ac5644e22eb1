"""The command line. Each command imports its work only when it runs, so `--help` loads no numerical library."""

import atexit
import gc
import logging
import os
import signal
import sys

import click

from ..errors import BnlearnError, log
from ..options import wording
from .building import end
from .jobs import commands

__all__ = ["commands", "main"]


def main() -> None:
    # Our own threads use the cores; OpenBLAS's would spin beside them, and take 0.1 s to start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # as fast here, and holds on to 40 MB less
    gc.set_threshold(100_000)  # imports and large files make many objects, and hardly any garbage
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    wording.for_command = True
    notes = logging.StreamHandler()
    notes.setFormatter(logging.Formatter("Note: %(message)s"))
    log.addHandler(notes)
    log.propagate = False
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # so that a half-written draft is removed
    try:
        commands.main(prog_name="bnlearn-lite", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except (click.Abort, KeyboardInterrupt):
        click.echo("Interrupted.", err=True)
        sys.exit(130)
    except MemoryError:
        end("Error: there is not enough memory for this job. Use fewer parents, states or --jobs.")
    except (BnlearnError, OSError) as error:
        end(f"Error: {error}")
