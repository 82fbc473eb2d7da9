"""Tells whether a disk is full."""

import errno
import tempfile
from pathlib import Path

# In the details of the server's refusal.
DISK_FULL = "disk_full"
# Room for one write of a large card, with its indexes.
NEEDED_BYTES = 256 * 1024


def is_full(folder: Path) -> bool:
    """Test by a write, since the count of free blocks leaves out quotas and other limits."""
    try:
        with tempfile.TemporaryFile(dir=folder) as probe:
            probe.write(bytes(NEEDED_BYTES))
    except OSError as error:
        return error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    return False
