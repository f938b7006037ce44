"""The `stringbp` command."""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Sequence

from stringbp.cli.arguments import parse_arguments
from stringbp.errors import StringBPError

_ENDED_BY_SIGNAL = 128
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def main(argv: Sequence[str] | None = None) -> int:
    """Runs a command and returns its exit status."""
    try:
        args = parse_arguments(argv)
        # The core has its own threads, and idle BLAS ones would spin on the same cores.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        # Tables are many small objects without cycles, which the collector would search in vain.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)  # Or it would search all modules several times at the exit.
        # Each command imports only what it needs, and --help neither NumPy nor the core.
        if args.command == "tagger":
            from stringbp.cli import tagger

            tagger.run(args)
        elif args.command in ("combine", "patterns"):
            from stringbp.cli import sentences

            getattr(sentences, args.command)(args)
        else:
            from stringbp.cli import commands

            with commands.cluster_client(args) as args.client:
                getattr(commands, args.command)(args)
    except KeyboardInterrupt:
        return _ENDED_BY_SIGNAL + signal.SIGINT
    except BrokenPipeError:
        # Python flushes stdout once more at exit, and would report that failure.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _ENDED_BY_SIGNAL + signal.SIGPIPE
    except (StringBPError, OSError) as error:
        return _fail(str(error))
    except MemoryError:
        return _fail("out of memory; use fewer --jobs or a smaller table")
    return 0


def _fail(message: str) -> int:
    print(f"stringbp: error: {message}", file=sys.stderr)
    return 1
