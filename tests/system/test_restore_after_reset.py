from tests.system.conftest import deployment_in
from tests.system.test_backup import in_shell, succeeds

RESET = """
from accounts import access, models
from accounts.links import password_resets
owner, member = models.Member.objects.order_by("pk")
password_resets.redeem(password_resets.issue(access.actor_for(owner), member.pk), "tide-table-77")
"""


def test_a_backup_from_before_a_reset_does_not_reopen_personal(tmp_path):
    with deployment_in(tmp_path / "home") as server:
        server.token("codex")
        server.token("gemini", "--user", "second")
        succeeds(server, "backup", str(tmp_path / "before.zip"))
        in_shell(server, RESET)
        succeeds(server, "restore", "--yes", str(tmp_path / "before.zip"))
        done = server.run("token", "create", "--agent=a", "--user=second", "--project=personal")
    assert "cannot cover personal" in done.stderr
