import sys

import pytest

from memsea.cli.main import main


def test_an_error_cannot_drive_the_terminal(tmp_path, monkeypatch):
    monkeypatch.setenv("MEMSEA_HOME", str(tmp_path))
    monkeypatch.setattr(sys, "argv", ["memsea", "import", str(tmp_path / "a\x1b[2J.md")])
    with pytest.raises(SystemExit) as stop:
        main()
    assert "a\\x1b[2J.md cannot be read" in stop.value.code
