import errno
import os

import pytest

from memsea.home import write_private


def test_a_failed_write_keeps_the_old_file_and_leaves_no_draft(tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setenv("MEMSEA_HOME", str(tmp_path))
    write_private(path := tmp_path / "client.json", "old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        write_private(path, "new")
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"client.json": "old"}
