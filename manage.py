#!/usr/bin/env python
"""Django's management runner; the same as `memsea manage`."""

import sys

from memsea.cli.server import manage

if __name__ == "__main__":
    manage(sys.argv[1:])
