"""A renamed field would be dropped from a stored file without any error."""

from pathlib import Path

import msgspec
import pytest

from memsea.folder.state import StateFile

RELEASES = Path(__file__).parents[2] / "fixtures" / "releases"
STATES = sorted(RELEASES.glob("*/folder.state"))


@pytest.mark.parametrize("path", STATES, ids=lambda path: path.parent.name)
def test_every_key_of_a_released_state_is_still_read(path):
    stored, state = msgspec.msgpack.decode(path.read_bytes()), StateFile(path).state
    assert state.files.keys() == stored["files"].keys()
    assert stored.keys() <= msgspec.msgpack.decode(msgspec.msgpack.encode(state)).keys()
