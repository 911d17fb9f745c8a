"""The `kadray` command."""

import signal
import sys

from . import _native


def main() -> None:
    """Runs the command line, and exits with its status."""
    # The command sets its own handler, which would go on to call Python's.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # -P keeps a folder called kadray in the working directory from standing in for the package.
    sys.exit(_native.command(["kadray", *sys.argv[1:]], [sys.executable, "-P", "-m", "kadray"]))


if __name__ == "__main__":
    main()
