import polib
from django.conf import settings

from tests.console.conftest import KILN


def test_every_message_is_translated_and_compiled():
    catalogue = settings.LOCALE_PATHS[0] / "zh_Hans/LC_MESSAGES/django"
    source, compiled = polib.pofile(f"{catalogue}.po"), polib.mofile(f"{catalogue}.mo")
    assert [entry.msgid for entry in source if not entry.translated()] == []

    def texts(entries):
        return {(each.msgctxt, each.msgid): each.msgstr or each.msgstr_plural for each in entries}

    assert texts(compiled) == texts(source)


def test_the_browsers_language_is_used(agent, owner):
    agent.add("x")
    assert "记忆之海" in owner.get(KILN, headers={"Accept-Language": "zh-CN,zh;q=0.9"}).text
