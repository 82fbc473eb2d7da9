import json

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError

from accounts import tokens
from accounts.models import Namespace, Token
from tests.membridge import Bridge

SECRET, OTHER = "made-up-token-" + "a" * 30, "made-up-token-" + "b" * 30
WRITER = {"namespace": "team", "agent": "codex", "projects": ["kiln", "personal"], "token": SECRET}
READER = {"namespace": "team", "agent": "claude", "projects": ["personal"], "access": "ro"}
READER |= {"tokenSha256": tokens.sha256(OTHER)}


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "tokens.json"
    path.write_text(json.dumps([WRITER, READER], indent=1), encoding="utf-8-sig", newline="\r\n")
    return path


def test_tokens_work_as_they_did(run_import, file, client):
    assert "2 created" in run_import("--tokens", file, "--dry-run")
    assert not (Namespace.objects.exists() or User.objects.exists())
    counts, note, _ = run_import("--tokens", file).splitlines()
    assert counts == "Tokens: 2 created, 0 unchanged."
    assert "team/codex: the token reaches admin's personal project" in note
    assert run_import("--tokens", file) == "Tokens: 0 created, 2 unchanged.\n"
    writer, reader = Bridge(SECRET), Bridge(OTHER)
    assert writer.ok("identity", {}) == {"namespace": "team", "agent": "codex", "access": "rw"}
    assert reader.ok("identity", {}) == {"namespace": "team", "agent": "claude", "access": "ro"}
    assert reader.refusal("recent", {"project": "kiln"}) == (403, "FORBIDDEN")
    writer.add(project="personal", title="Shared")
    assert reader.titles("recent", "personal") == ["Shared"]
    client.force_login(User.objects.get(username="admin"))
    assert "Shared" in client.get("/n/team/p/personal/").text


def test_another_user_can_hold_the_agents(run_import, file):
    with pytest.raises(CommandError, match="no active user 'second'"):
        run_import("--tokens", file, "--user", "second")
    User.objects.create_user("second")
    run_import("--tokens", file, "--user", "second")
    roles = Namespace.objects.get().members.values_list("user__username", "role")
    assert dict(roles) == {"admin": "owner", "second": "editor"}
    assert {token.agent.member.user.username for token in Token.objects.all()} == {"second"}


@pytest.mark.parametrize("fate", ["revoked", "deleted"])
def test_an_ended_token_stays_ended(run_import, file, fate):
    run_import("--tokens", file)
    rows = Token.objects.filter(agent__name="codex")
    tokens.revoke(rows) if fate == "revoked" else rows.delete()
    assert f"team/codex: the token was {fate} here" in run_import("--tokens", file)
    assert Bridge(SECRET).refusal("identity", {}) == (401, "UNAUTHORIZED")


def test_narrowed_access_is_not_widened_again(run_import, file):
    run_import("--tokens", file)
    Token.objects.update(access="ro")
    assert "team/codex: the token keeps" in run_import("--tokens", file)
    assert Bridge(SECRET).ok("identity", {})["access"] == "ro"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"projects": []}, r"length >= 1 - at `\$\[1\].projects`"),
        ({"projects": ["*"]}, r"ASCII letters.* - at `\$\[1\].projects\[0\]`"),
        ({"acces": "ro"}, "unknown field `acces`"),
        ({"token": SECRET[:31]}, "length >= 32"),
        ({"token": SECRET + "\ud800"}, "must be ASCII"),
        ({"tokenSha256": "0" * 64}, "either `token` or `tokenSha256`"),
        ({"token": OTHER}, "team/claude and team/codex have the same token"),
    ],
)
def test_a_bad_entry_stops_the_whole_file(run_import, file, change, cause):
    file.write_text(json.dumps([READER, WRITER | change]), encoding="utf-8")
    with pytest.raises(CommandError, match=cause) as refusal:
        run_import("--tokens", file)
    assert "made-up" not in str(refusal.value)
    assert not Token.objects.exists()
