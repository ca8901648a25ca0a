"""The `ebayes` command."""

import signal
import sys

from . import _core


def main() -> int:
    """Run the command on this process's arguments, and return its exit status."""
    # Python's own handler would only note Ctrl-C, and wait for the command to finish.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _core.main(sys.argv)


if __name__ == "__main__":
    sys.exit(main())
