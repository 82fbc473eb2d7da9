import io
import json
import os
import zipfile
from pathlib import Path

import pytest

from accounts.access import actor_for, authorize
from accounts.models import Member
from memory.services.importing import import_entries
from memsea.core.errors import InvalidInput
from memsea.core.formats.card_file import id_from_text
from memsea.importers.entries import Found, Skipped
from memsea.importers.readers import contents, files
from memsea.importers.readers.contents import read_entries
from memsea.importers.readers.files import Listing
from memsea.importers.reporting import has_failed

DSH_CARD = "---\nid: 012345678901\ntype: pitfall\ntags: [no, #x, a: b]\nts: 2026-03-04T09:30:00+08:00\nsource: 日记/a.md\n---\n代理不通；要换端口。\n"  # noqa: E501
DIARY = (
    "---\nDate: 2026/03/04\ntags: kiln, 窑\nmood: calm\n---\n# Firing\n\n- 09:30 Lit it\n- 开窑\n"
)


@pytest.fixture(autouse=True)
def in_home(tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    monkeypatch.chdir(tmp_path)


def write(tree):
    for name, content in tree.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def zipped(tree, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", method) as archive:
        for name, content in tree.items():
            archive.writestr(name, content)
    return packed.getvalue()


def listed(path):
    listing = Listing()
    listing.add_path(Path(path))
    return listing


def cards(path, encoding=""):
    entries = read_entries(listed(path), encoding)
    return [entry.fields for entry in entries if isinstance(entry, Found)]


def reasons(path):
    return dict(entry for entry in read_entries(listed(path)) if isinstance(entry, Skipped))


@pytest.mark.parametrize("path", [".dsh-memory", "home.zip"])
def test_a_dsh_home_as_it_stands(path):
    home = {
        ".dsh-memory/cards/012345678901.md": DSH_CARD,
        ".dsh-memory/cards/by-hand.md": "# One card\n\n- however it looks",
        ".dsh-memory/cards/odd.md": "---\ntype: lesson\n---\nOdd",
        ".dsh-memory/cards/archive/old.md": "---\nid: old\n---\nOld",
        **{f".dsh-memory/{name}": b"\xff" for name in ("index.db", "memory.db", "memory.db-wal")},
    }
    write(home | {"home.zip": zipped(home)})
    listing = listed(path)
    first, by_hand, odd, old = read_entries(listing)
    assert first.fields == {
        "id": "012345678901",
        "kind": "pitfall",
        "tags": ["no", "#x", "a: b"],
        "occurred_at": "2026-03-04T09:30:00+08:00",
        "sources": ["日记/a.md"],
        "text": "代理不通；要换端口。",
    }
    assert by_hand.fields["text"] == "# One card\n\n- however it looks"
    assert odd.note == "has header lines that a card cannot hold: type: lesson"
    assert old.fields == {"id": "old", "text": "Old", "state": "archived"}
    assert listing.ignored == []


@pytest.mark.parametrize(
    ("text", "is_card"),
    [
        ("---\nid: a\ntype: fact\n---\n# One\n\nTwo", True),
        ("---\ntitle: Runbook: cold start\n---\nStart the database. Then the workers.", True),
        ("---\ntype: decision\n---\nOne\n\nTwo", True),
        ("---\ntype: decision\n---\n# Context\n\nOne\n\n# Outcome\n\nTwo", False),
        ("---\nid: Getting Started\nversion: 1.2\n---\n# One\n\nTwo", False),
        ("---\ntags: [daily]\ndate: 2026-03-04\n---\nOne", False),
        ("---\nOne\n---\nTwo", False),
        ("One", False),
    ],
)
def test_a_card_is_told_from_a_note(text, is_card):
    write({"a.md": text})
    assert ("thread" not in cards("a.md")[0]) == is_card


def test_a_loose_card_without_an_id_takes_one_from_its_text():
    write(dict.fromkeys(("pager.md", "My Card.md"), "---\ntype: fact\n---\nText"))
    assert [card["id"] for card in cards(".")] == [id_from_text("Text")] * 2


def test_pasted_spaces_are_spaces():
    write({"a.md": "#\u3000窑\n-\xa0Lit\xa0it\n-\u3000开窑"})
    assert [(card["title"], card["text"]) for card in cards(".")] == [
        ("窑", "Lit it"),
        ("窑", "开窑"),
    ]


def test_header_lines_that_no_card_could_hold_are_kept_as_text():
    lines = f"title: {'long ' * 60}\ntags: {','.join(map(str, range(40)))}\nkind: guide"
    write({"a.md": f"---\n{lines}\naliases: []\n---\n# Kiln\nFired"})
    assert [card["text"] for card in cards(".")] == [lines, "Fired"]


def test_front_matter_dates_and_tags_a_note_and_the_rest_of_it_is_kept():
    write({"diary/a.md": DIARY})
    entries = list(read_entries(listed("diary")))
    assert [(each.origin, each.fields["text"], each.fields["occurred_at"]) for each in entries] == [
        ("diary/a.md:1", "mood: calm", "2026-03-04T00:00:00"),
        ("diary/a.md:8", "09:30 Lit it", "2026-03-04T09:30:00"),
        ("diary/a.md:9", "开窑", "2026-03-04T09:30:00"),
    ]
    assert entries[2].fields["tags"] == ["kiln", "窑"]


@pytest.mark.parametrize("name", ["a.md", "cards/a.md", "a.jsonl"])
@pytest.mark.parametrize(
    ("line_end", "encoding", "option"),
    [
        ("\r\n", "utf-8-sig", ""),
        ("\r", "utf-8", ""),
        ("\r\n", "gb18030", "gb18030"),
        ("\n", "utf-16", "utf-16"),
        ("\n", "utf-8", "gb18030"),
        ("\n", "utf-8", "cp1252"),
        ("\n", "utf-8-sig", "utf-16-le"),
    ],
)
def test_however_it_was_saved_a_file_gives_the_same_cards(name, line_end, encoding, option):
    lines = "".join(f'{{"id": "{n}", "text": "窑\u2028"}}\n' for n in "ab")
    text = {"a.md": DIARY, "cards/a.md": DSH_CARD, "a.jsonl": lines}[name]
    write({name: text})
    clean = cards(name)
    write({name: text.replace("\n", line_end).encode(encoding)})
    assert cards(name, option) == clean != []


def test_utf_16_that_passes_for_utf_8_is_read_as_named():
    write({"a.md": "Wide".encode("utf-16-le")})
    assert [card["text"] for card in cards("a.md", "utf-16-le")] == ["Wide"]


def test_cards_whose_files_have_one_name_are_all_kept(grant):
    write({f"n/{name}/index.md": f"---\ntags: x\n---\nAbout {name}" for name in "ab"})
    assert import_entries(grant, read_entries(listed("n"))).created == 2
    Path("n/a/index.md").rename("n/A copy (1).md")
    assert import_entries(grant, read_entries(listed("n"))).unchanged == 2


def test_a_card_that_is_also_in_the_archive_stays_active(agent, grant):
    write({"a.zip": zipped({"cards/archive/a.md": DSH_CARD, "cards/a.md": DSH_CARD})})
    summary = import_entries(grant, read_entries(listed("a.zip")))
    assert (len(agent.listed()), summary.skipped, has_failed(summary)) == (1, 1, False)


def test_a_moved_note_is_unchanged(grant):
    write({"old/a.md": DIARY, "new/a.md": DIARY})
    created = import_entries(grant, read_entries(listed("old"))).created
    assert import_entries(grant, read_entries(listed("new"))).unchanged == created > 0


@pytest.mark.parametrize("path", ["home", "home.zip"])
def test_a_linked_folders_old_copies_are_passed_over(path):
    tree = {"home/conflicts/a.md": DSH_CARD + " Old", "home/cards/a.md": DSH_CARD}
    write(tree | {"home.zip": zipped(tree)})
    assert cards(path) == cards("home/cards")
    assert [each.reason for each in listed(path).ignored] == ["holds old copies of cards"]


@pytest.mark.parametrize(
    ("name", "header"), [("{}/a.md", ""), ("a.md", "tags: [{}]"), ("a.md", "source: see {}")]
)
def test_a_secret_outside_a_notes_text_is_masked_and_counted(agent, grant, name, header):
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    write({name.format(secret): f"---\n{header.format(secret)}\n---\n- Fired"})
    summary = import_entries(grant, read_entries(listed(".")))
    assert (summary.created, summary.redacted) == (1, 1)
    assert secret not in json.dumps(agent.ok("GET", "cards/"))


def test_a_note_gives_the_same_cards_however_it_was_named(monkeypatch):
    write({"work/shop/docs/a.md": DIARY, "work/shop/.git": ""})
    expected = cards("work/shop/docs/a.md")
    assert expected[0]["sources"] == ["shop/docs/a.md"]
    assert cards("work") == cards("work/shop/docs") == expected
    monkeypatch.chdir("work/shop/docs")
    assert cards("a.md") == cards("..") == expected


def test_each_unreadable_file_is_named_and_the_rest_import(monkeypatch):
    monkeypatch.setattr(contents, "MAX_NOTE_LINES", 50)
    write(
        {
            "n/legacy.md": "ab开窑".encode("gbk"),
            "n/wide.txt": "wide".encode("utf-16-le"),
            "n/photo.png": b"",
            "n/blank.md": "\n",
            "n/long.md": "a\n" * 51,
            "n/when.md": "---\ntitle: a\ndate: 03/04/2026\n---\n- b",
            "n/cards/bad.md": "---\nid: a\npinned: perhaps\n---\nText",
            "n/x.jsonl": b'{"id": "a", "text": "Before"}\n[]\n\xff\n{"id": "b", "text": "After"}',
            "n/z.md": "Fine",
        }
    )
    causes = {
        "n/legacy.md:1": "name its encoding with --encoding",
        "n/wide.txt:1": "is not UTF-8 text",
        "n/photo.png": "is not Markdown",
        "n/blank.md": "has no text",
        "n/long.md": "is over 8 MB or 50 lines",
        "n/when.md:3": "could be 2026-03-04 or 2026-04-03",
        "n/cards/bad.md:3": "must be true or false",
        "n/x.jsonl:2": "is not one JSON object",
        "n/x.jsonl:3": "is not UTF-8",
    }
    given = reasons("n")
    assert given.keys() == causes.keys()
    assert [name for name in causes if causes[name] not in given[name]] == []
    assert [card["text"] for card in cards("n")] == ["Before", "After", "Fine"]
    with pytest.raises(InvalidInput, match="gone cannot be read: No such file"):
        listed("gone")


def test_hidden_and_vendored_folders_and_links_are_read_only_when_named():
    write({"r/.claude/CLAUDE.md": "Hidden", "r/node_modules/a.md": "Theirs", "r/a/b.md": "Mine"})
    write({"private.md": "Private"})
    Path("r/a/loop").symlink_to("..")
    Path("r/link.md").symlink_to("../private.md")
    os.mkfifo("r/pipe.md")
    assert [card["text"] for card in cards("r")] == ["Mine"]
    ignored = [remark.origin for remark in listed("r").ignored]
    assert ignored == ["r/.claude", "r/link.md", "r/node_modules", "r/pipe.md", "r/a/loop"]
    assert cards("r/.claude/CLAUDE.md")[0]["text"] == cards("r/.claude")[0]["text"] == "Hidden"


def test_a_name_that_is_not_unicode_is_read():
    write({os.fsdecode(b"n/\xff.md"): "Kept"})
    assert cards("n")[0]["sources"] == ["n/\\udcff.md"]


def test_zips_that_cannot_be_read(monkeypatch):
    monkeypatch.setattr(files, "MAX_UNZIPPED_BYTES", 1000)
    damaged = zipped({"a.md": "Text", "b.md": "Fine"}, zipfile.ZIP_STORED).replace(b"Text", b"Next")
    write({"big.zip": zipped({"a.md": "a" * 1001}), "not.zip": "Text", "damaged.zip": damaged})
    write({"bz.zip": zipped({"a.md": "Text"}, zipfile.ZIP_BZIP2)})
    assert "holds over" in reasons("big.zip")["big.zip"]
    assert "cannot be read as a zip" in reasons("not.zip")["not.zip"]
    assert "deflate" in reasons("bz.zip")["bz.zip/a.md"]
    assert "Bad CRC" in reasons("damaged.zip")["damaged.zip/a.md"]
    assert [card["text"] for card in cards("damaged.zip")] == ["Fine"]


def test_secrets_are_masked_before_splitting_and_counted(agent, grant):
    def note(word):
        key = f"-----BEGIN PRIVATE KEY-----\n{word * 16}\n\n{word * 16}\n-----END PRIVATE KEY-----"
        hidden = f"<private>\n\n- {word}. Second {word}.\n\n# {word}\n</private>"
        table = f"| User | Password |\n|-|-|\n| ann | {word}77x |"
        write({"a.md": f"Plain\n\n{key}\n\n{hidden}\n\n{table}"})
        return cards("a.md")

    assert note("Qwxz") == note("Zxwq")
    summary = import_entries(grant, read_entries(listed("a.md")))
    assert (summary.created, summary.redacted) == (4, 3)
    assert "Zxwq" not in json.dumps(agent.ok("GET", "cards/"))


def test_importing_again_adds_only_what_is_new(agent, grant):
    def counts(path):
        summary = import_entries(grant, read_entries(listed(path)))
        return summary.created, summary.unchanged, summary.spared, summary.skipped

    write({"n/2026-03-04.md": "- Ran\n- Swam\n- Ran", "n/2026-03-05.md": "- Ran"})
    assert counts("n") == (3, 1, 0, 0)
    agent.forget(next(c for c in agent.ok("GET", "cards/")["results"] if c["text"] == "Swam"))
    write({"copy/2026-03-04.md": "- 08:00 Woke\n- Ran\n- Swam"})
    assert counts("copy") == (1, 1, 1, 1)
    assert sorted(agent.listed()) == ["08:00 Woke", "Ran", "Ran"]


@pytest.fixture
def grant(agent):
    return authorize(actor_for(Member.objects.get()), "kiln")
