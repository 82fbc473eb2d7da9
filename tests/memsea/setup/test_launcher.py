import json
import subprocess
import sys

import pytest

from memsea.setup.launcher import is_own_hook, shell_line
from tests.memsea.setup.homes import script


def test_the_hook_runs_from_an_awkward_path_through_its_link(memsea, home, monkeypatch):
    folder = home / "Team's Tools $HOME" / "测试 (2)"
    script(folder / "v1" / "memsea", "exit 1")
    link = folder / "memsea"
    link.symlink_to("v1/memsea")
    monkeypatch.setenv("MEMSEA_HOME", str(folder / "state"))
    memsea("connect", "codex", program=link)

    link.unlink()
    link.symlink_to(script(folder / "v2" / "memsea", 'printf "%s\\n" "$@"'))
    hooks = json.loads((home / ".codex/hooks.json").read_bytes())["hooks"]
    line = hooks["SessionStart"][0]["hooks"][0]["command"]
    arguments = subprocess.check_output(line, shell=True, encoding="utf-8").splitlines()
    assert arguments == ["hook", "codex", "--home", str(folder / "state")]
    assert is_own_hook(line, ["hook", "codex"])


@pytest.mark.parametrize(
    ("program", "line"),
    [
        (r"C:\Users\测试\memsea.exe", "C:/Users/测试/memsea.exe hook codex"),
        (r"D:\Team Tools\测试 (2)\memsea.exe", "& 'D:/Team Tools/测试 (2)/memsea.exe' hook codex"),
        (r"C:\Team's $x\memsea.exe", "& 'C:/Team''s $x/memsea.exe' hook codex"),
    ],
)
def test_windows_lines(monkeypatch, program, line):
    monkeypatch.setattr(sys, "platform", "win32")
    assert shell_line([program, "hook", "codex"]) == line
    assert is_own_hook(line, ["hook", "codex"])


def test_claude_code_is_told_when_a_line_needs_powershell(memsea, home, monkeypatch):
    monkeypatch.setattr("memsea.setup.launcher.own_program", lambda: r"D:\A B\memsea.exe")
    monkeypatch.setattr(sys, "platform", "win32")
    memsea("connect", "claude-code")
    hooks = json.loads((home / ".claude/settings.json").read_bytes())["hooks"]
    assert hooks["UserPromptSubmit"][0]["hooks"][0]["shell"] == "powershell"


@pytest.mark.parametrize(
    "line",
    ["memsea hook cursor", "not-memsea hook codex", "memsea hook codex | tee log", "'", "", None],
)
def test_other_hooks_are_not_taken_for_memseas(line):
    assert not is_own_hook(line, ["hook", "codex"])
