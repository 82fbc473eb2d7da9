import io
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from console.files import downloads, uploads
from memsea.client import configuration
from memsea.client.memory import Memory
from memsea.folder import service
from tests.console.conftest import KILN
from tests.memsea.client.conftest import URL, home, network  # noqa: F401

FILES = f"{KILN}files/"


def upload(client, files, page=FILES, **fields):
    chosen = [SimpleUploadedFile(name, content) for name, content in files.items()]
    return client.post(f"{page}upload/", {"uploads": chosen, **fields})


def counts(response):
    summary = response.context["outcome"]["summary"]
    return summary.created, summary.unchanged, summary.redacted, summary.skipped


def zipped(name, content):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return packed.getvalue()


@pytest.mark.parametrize("name", ["export.jsonl", "cards.zip"])
def test_either_download_rebuilds_the_project(agent, owner, name, monkeypatch):
    monkeypatch.setattr(downloads, "CHUNK_BYTES", 1)
    agent.edit(agent.add("开窑", id="con", tags=["a, b"], pinned=True), title="Kiln: 窑")
    agent.add("---\n  Odd text \n", thread="log", kind="pitfall", expires_at="2999-01-01")
    response = owner.get(FILES + name)
    assert response.streaming
    assert response["Content-Disposition"].startswith('attachment; filename="kiln.')
    files = {name: response.getvalue()}

    def content(project):
        cards = agent.ok("GET", "cards/", project=project)["results"]
        arrival = ("project", "author", "via", "created_at", "updated_at")
        return [card | dict.fromkeys(arrival) for card in cards]

    assert counts(upload(owner, files, "/n/default/p/ferry/files/")) == (2, 0, 0, 0)
    assert content("ferry") == content("kiln")
    assert counts(upload(owner, files)) == (0, 2, 0, 0)


def test_an_upload_reports_each_file_and_a_dry_run_saves_nothing(agent, editor):
    files = {"a.md": b"- Fired\n- password: Qwxz77x!", "<b>old.md": "开窑".encode("gbk")}
    response = upload(editor, files, dry_run="1")
    assert counts(response) == (2, 0, 1, 1)
    assert "<code>&lt;b&gt;old.md:1</code> it is not UTF-8" in response.text
    assert agent.listed() == []
    assert counts(upload(editor, files, encoding="gb18030")) == (3, 0, 1, 0)
    assert agent.listed() == ["开窑", "password: [redacted]", "Fired"]
    assert "Choose at least one file" in upload(editor, {}).text


def test_the_limits_of_an_upload(agent, owner, monkeypatch, settings):
    monkeypatch.setattr(uploads, "MAX_UNZIPPED_BYTES", 1000)
    halves = {f"{name}.zip": zipped("a.md", name * 600) for name in "ab"}
    assert "unpack to too much" in upload(owner, halves).text
    settings.DATA_UPLOAD_MAX_NUMBER_FILES = 1
    assert upload(owner, {"a.md": b"One", "b.md": b"Two"}).status_code == 413
    assert agent.listed() == []
    monkeypatch.setattr(uploads, "MAX_CARDS", 2)
    response = upload(owner, {"a.md": b"- One\n- Two\n- Three\n- Four"})
    assert counts(response) == (2, 0, 0, 1)
    assert "<code>a.md:3</code> The upload has too many cards" in response.text


def test_who_may_upload_and_download(agent, owner, viewer, stranger):
    note = {"a.md": b"Fired"}
    assert 'type="file"' not in viewer.get(FILES).text
    assert upload(viewer, note).status_code == 403
    assert upload(Client(), note).status_code == 302
    without_token = Client(enforce_csrf_checks=True)
    without_token.cookies = owner.cookies
    assert upload(without_token, note).status_code == 403
    assert agent.listed() == []
    for name in "export.jsonl", "cards.zip":
        statuses = [each.get(FILES + name).status_code for each in (viewer, stranger, Client())]
        assert statuses == [200, 404, 302]


@pytest.fixture
def folder(agent, network, tmp_path):  # noqa: F811
    configuration.save({"url": URL, "token": agent.token})
    memory = Memory(via="test")
    service.link(memory, "kiln", tmp_path / "memory")
    service.sync(memory, tmp_path / "memory")
    return (tmp_path / "memory").resolve()


def test_rescan_takes_in_a_new_file(agent, owner, folder):
    assert f">{folder}</code>" in owner.get(FILES).text
    (folder / "cards" / "new.md").write_text("By hand", encoding="utf-8")
    response = owner.post(f"{FILES}rescan/", {"folder": folder}, follow=True)
    assert "1 card created" in response.text
    assert agent.listed() == ["By hand"]
    owner.post(f"{KILN}manage/", {"name": "oven"})
    assert str(folder) in owner.get("/n/default/p/oven/files/").text


def test_a_path_shows_only_to_its_member_in_its_project_on_its_server(
    agent, owner, editor, stranger, folder
):
    def is_shown(client, page=FILES):
        status = client.post(f"{page}rescan/", {"folder": folder}).status_code
        shown = str(folder) in client.get(page).text
        assert status == (302 if shown else 404)
        return shown

    assert is_shown(owner)
    assert not is_shown(editor)
    assert not is_shown(stranger, "/n/elsewhere/p/kiln/files/")
    assert not is_shown(owner, "/n/default/p/ferry/files/")
    for url, token in (URL, "another-servers"), ("https://copy.example", agent.token):
        configuration.save({"url": url, "token": token})
        assert not is_shown(owner)
