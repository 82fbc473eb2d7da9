import zipfile

from playwright.sync_api import expect

from tests.browser.conftest import check_access


def chosen(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def test_a_dry_run_an_import_a_download_and_a_rescan(page, server, project, tmp_path):
    page.goto(f"/n/default/p/{project}/")
    page.get_by_role("link", name="Files", exact=True).click()
    # The padding takes it past the limit of other requests.
    export = b'{"id": "big", "text": "Glazed"}' + b" " * 9_000_000
    files = [chosen("a.md", b"- Fired"), chosen("b.jsonl", export), chosen("<i>.md", b"\xff")]
    page.get_by_label("Files", exact=True).set_input_files(files)
    page.get_by_role("button", name="Dry run").click()
    expect(page.locator("#outcome")).to_contain_text("nothing was saved")
    page.get_by_role("button", name="Import").click()  # the files are still chosen
    expect(page.locator("#outcome")).to_contain_text("The import is done")
    expect(page.locator(".tally dd")).to_have_text(["2", "0", "0", "1"])
    expect(page.locator(".remarks")).to_contain_text("<i>.md:1 it is not UTF-8")
    check_access(page)

    with page.expect_download() as download:
        page.get_by_role("link", name="Markdown cards").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        assert archive.read(f"{project}/cards/big.md").endswith(b"---\nGlazed\n")

    server.run("folder", str(tmp_path), "--project", project)
    (tmp_path / "cards" / "new.md").write_text("By hand", encoding="utf-8")
    page.reload()
    page.get_by_role("button", name="Rescan").click()
    expect(page.locator(".folder")).to_contain_text(f"{tmp_path} Rescan 3 card files")
    check_access(page)
    server.run("folder", str(tmp_path), "--unlink")


def test_too_many_files_are_not_sent(page, project):
    page.goto(f"/n/default/p/{project}/files/")
    field = page.get_by_label("Files", exact=True)
    field.set_input_files([chosen(f"{number}.md", b"a") for number in range(1001)])
    assert "over the limits" in field.evaluate("input => input.validationMessage")
