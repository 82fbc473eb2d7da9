"""The manual's links lead somewhere, and it leaves out no page, command or variable."""

import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from memsea import __version__
from memsea.cli.main import COMMANDS

ROOT = Path(__file__).resolve().parent.parent
TOPICS = sorted(ROOT.glob("docs/*.md"))
READMES = [ROOT / "README.md", ROOT / "README.zh-CN.md"]
PAGES = [*READMES, ROOT / "CHANGELOG.md", *TOPICS]
PACKAGES = ("memsea", "infra", "accounts", "memory", "api", "console", "config")


def text_of(path):
    return path.read_text(encoding="utf-8")


def tokens_of(page):
    return MarkdownIt("js-default").parse(text_of(page))


def links_of(page):
    """The file and anchor of each link and image within the repository."""
    for token in tokens_of(page):
        for child in token.children or ():
            target = urlsplit(child.attrGet("href") or child.attrGet("src") or "")
            if any(target) and not target.scheme:
                path = page.parent / unquote(target.path) if target.path else page
                yield path.resolve(), unquote(target.fragment)


def anchors_of(page):
    """As GitHub makes them."""
    tokens = tokens_of(page)
    headings = [tokens[at + 1] for at, token in enumerate(tokens) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", each.content.lower()).replace(" ", "-") for each in headings}


def found_in(paths, pattern):
    return {name for path in paths for name in re.findall(pattern, text_of(path), re.MULTILINE)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_anchors_resolve(page):
    assert [
        (path.name, anchor)
        for path, anchor in links_of(page)
        if not path.exists() or (anchor and anchor not in anchors_of(path))
    ] == []


@pytest.mark.parametrize("readme", READMES, ids=lambda page: page.name)
def test_a_readme_leads_to_every_page(readme):
    assert set(TOPICS) - {path for path, _ in links_of(readme)} == set()


def test_both_readmes_give_the_same_commands_and_figures():
    english, chinese = (
        re.findall(r"^(?:make|memsea|uv) [^#\n]*|\d+\.\d+", text_of(readme), re.MULTILINE)
        for readme in READMES
    )
    assert chinese == english


def test_every_command_is_documented_and_no_other():
    first_cells = re.findall(r"^\| (`.*?) \| ", text_of(ROOT / "docs/cli.md"), re.MULTILINE)
    assert set(COMMANDS) - set(re.findall(r"`([a-z-]+)", " ".join(first_cells))) == set()
    assert found_in(PAGES, r"(?:^|`)memsea ([a-z][a-z-]+)") <= set(COMMANDS)


def test_every_variable_is_documented_and_no_other():
    code = [path for package in PACKAGES for path in (ROOT / package).rglob("*.py")]
    read = found_in(code, r'"MEMSEA_(\w+)"')
    read |= {name.upper() for name in found_in(code, r'\b_(?:variable|flag)\("(\w+)')}
    assert read - found_in([ROOT / "docs/settings.md"], r"MEMSEA_(\w+)") == set()
    in_proxy = found_in([ROOT / "deploy/Caddyfile"], r"MEMSEA_(\w+)")
    assert found_in(PAGES, r"MEMSEA_(?!TEST_)(\w+)") - read - in_proxy == set()


def test_the_changelogs_last_release_is_this_one():
    assert re.search(r"^## (\d.*)", text_of(ROOT / "CHANGELOG.md"), re.MULTILINE)[1] == __version__


def test_the_architecture_names_only_files_that_exist():
    paths = found_in([ROOT / "docs/architecture.md"], r"`(\w+/[\w/]+(?:\.py|/))`")
    assert len(paths) > 30 and [path for path in paths if not (ROOT / path).exists()] == []
