import re
import subprocess

import pytest

from memsea.client.workspace.projects import resolve_project
from memsea.core.errors import InvalidInput


@pytest.fixture(autouse=True)
def scratch_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("MEMSEA_HOME", str(tmp_path / ".memsea"))


def git(folder, *arguments):
    identity = "-c", "user.name=test", "-c", "user.email=test@example.com"
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def repository(folder, remote=None):
    folder.mkdir(parents=True)
    git(folder, "init")
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder


def test_namesakes_differ_and_worktrees_and_subfolders_do_not(tmp_path):
    north, south = repository(tmp_path / "north/api"), repository(tmp_path / "south/api")
    git(north, "commit", "--allow-empty", "-m", "start")
    git(north, "worktree", "add", str(tmp_path / "feature"))
    (north / "src").mkdir()
    names = [resolve_project(None, each) for each in (north, north / "src", tmp_path / "feature")]
    assert len(set(names)) == 1 and re.fullmatch("api-[0-9a-f]{8}", names[0])
    assert resolve_project(None, south) != names[0]


def test_clones_share_a_name_however_they_reach_the_remote(tmp_path):
    remotes = [
        "git@git.example.com:team/Kiln.git",
        "ssh://git@git.example.com:2222/team/kiln",
        "https://me:s3cret@git.example.com/team/kiln/",
    ]
    clones = [repository(tmp_path / f"克隆{n}", remote) for n, remote in enumerate(remotes)]
    assert len({resolve_project(None, clone) for clone in clones}) == 1


def test_adding_a_remote_keeps_the_name(tmp_path):
    folder = repository(tmp_path / "项目")
    before = resolve_project(None, folder)
    git(folder, "remote", "add", "origin", "git@git.example.com:team/kiln.git")
    assert resolve_project(None, folder) == before


def test_a_renamed_remote_keeps_the_name_and_another_repository_does_not(tmp_path):
    folder = repository(tmp_path / "work", "git@git.example.com:team/billing.git")
    git(folder, "commit", "--allow-empty", "-m", "start")
    before = resolve_project(None, folder)
    git(folder, "remote", "set-url", "origin", "git@git.example.com:team/invoices.git")
    assert resolve_project(None, folder) == before
    folder.rename(tmp_path / "gone")
    repository(folder, "git@git.example.com:other/website.git")
    assert resolve_project(None, folder).startswith("website-")


def test_the_order_of_choices(tmp_path, monkeypatch):
    assert resolve_project(None, tmp_path) == "personal"
    inner = repository(tmp_path / "outer/inner")
    (tmp_path / "outer/.memsea.toml").write_bytes(b'\xef\xbb\xbfproject = "from-file"\r\n')
    assert resolve_project(None, inner) == "from-file"
    monkeypatch.setenv("MEMSEA_PROJECT", "from-variable")
    assert resolve_project(None, inner) == "from-variable"
    assert resolve_project("from-call", inner) == "from-call"


def test_a_broken_workspace_file_is_named(tmp_path):
    (tmp_path / ".memsea.toml").write_text("project = kiln")
    with pytest.raises(InvalidInput, match=r"\.memsea\.toml.*line 1"):
        resolve_project(None, tmp_path)


def test_a_deeply_nested_workspace_file_is_named(tmp_path):
    (tmp_path / ".memsea.toml").write_text("a = " + "[" * 5000)
    with pytest.raises(InvalidInput, match=r"memsea\.toml cannot be read"):
        resolve_project(None, tmp_path)
