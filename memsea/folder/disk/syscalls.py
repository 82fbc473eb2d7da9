"""File system calls that move a file without destroying another."""

import errno
import os
import signal
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path

_EXCHANGE = 2  # RENAME_EXCHANGE on Linux, RENAME_SWAP on macOS


def exchange(one: Path, other: Path) -> bool:
    """Swap two files in one step. False if that failed, as it does on Windows and NFS."""
    call = _rename_with_flags()
    first, second = (os.fsencode(path.absolute()) for path in (one, other))
    # Absolute paths need no directory descriptors.
    return call is not None and call(-1, first, -1, second, _EXCHANGE) == 0


def move_if_free(source: Path, target: Path) -> bool:
    """Rename a file. False if the name is taken."""
    try:
        os.link(source, target)
    except FileExistsError:
        return False
    except OSError:  # such as FAT, which has no hard links
        if os.path.lexists(target):
            return False
        source.rename(target)
    else:
        source.unlink()
    return True


def is_open_for_writing(path: Path) -> bool | None:
    """Whether any process can still write to the file. None if the system does not tell."""
    if sys.platform != "linux":
        return None
    import fcntl

    with path.open("rb") as stream:
        try:
            # A broken lease sends a signal, and the default one would end this process.
            fcntl.fcntl(stream, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(stream, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        except OSError as error:
            return True if error.errno == errno.EAGAIN else None
    return False


@cache
def _rename_with_flags() -> Callable[..., int] | None:
    if sys.platform == "win32":
        return None
    import ctypes

    name = "renameatx_np" if sys.platform == "darwin" else "renameat2"
    return getattr(ctypes.CDLL(None), name, None)
