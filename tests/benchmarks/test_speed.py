import json

import pytest

from benchmarks.speed import calls, corpus
from benchmarks.speed.measuring import WARM_UP, in_turns
from benchmarks.speed.report import Cell, Figure, Report


@pytest.mark.parametrize(
    "figure, cells",
    [
        (
            Figure("A", 5, "ms", 20, "a peer", 3, 5, "faster"),
            ["5.0 ms", "20.0 ms, a peer", "4.00× faster", "≥ 3×: met", "≥ 5×: **missed**"],
        ),
        (
            Figure("A", 15, "ms", 10, "idle", 1.6, 1.2),
            ["15.0 ms", "10.0 ms, idle", "1.50×", "≤ 1.6×: met", "≤ 1.2×: **missed**"],
        ),
        (
            Figure("A", 100, "/s", 50, "a peer", 3, bound="at least"),
            ["100 /s", "50.0 /s, a peer", "2.00×", "≥ 3×: **missed**", ""],
        ),
        (
            Figure("A", 600, "MB", must=900, aim=500),
            ["600 MB", "", "", "≤ 900 MB: met", "≤ 500 MB: **missed**"],
        ),
    ],
)
def test_a_figure_is_judged_in_its_own_direction(figure, cells):
    assert figure.cells() == ["A", *cells]


def test_a_failed_feature_keeps_its_place():
    cells = [Cell("Search", "REST", 100, "sqlite"), Cell("Search", "REST", 100, "mysql", 2500)]

    table = Report("", cells=cells).feature_table()

    assert table.splitlines()[-1] == "| REST | Search | **failed** | 2.5 s |"


def test_sides_get_the_same_inputs_once_and_the_warm_up_is_not_counted():
    inputs, seen = [str(number) for number in range(WARM_UP + 7)], ([], [])

    def side(received):
        return lambda turn: received.extend(turn) or list(map(float, turn))

    assert in_turns([side(each) for each in seen], inputs) == [WARM_UP + 3] * 2
    assert seen[0] == seen[1]
    assert sorted(seen[0]) == sorted(inputs)


@pytest.mark.parametrize(
    "change",
    [{"mode": "keyword"}, {"results": []}, {"source": "local"}, {"origin": {"source": "replica"}}],
)
def test_a_fallback_is_not_an_answer(change):
    reply = {"mode": "hybrid", "results": [{"id": "a"}]}
    calls.check_hits(reply)

    with pytest.raises(calls.WrongAnswer):
        calls.check_hits(reply | change)


def test_no_prompt_comes_twice_and_queries_are_not_about_stored_cards(tmp_path, monkeypatch):
    monkeypatch.setattr(corpus, "LARGE", 50)
    (tmp_path / "scale").mkdir()
    lines = (json.dumps({"text": f"Commit c{n}c fixes one small thing"}) for n in range(1050))
    (tmp_path / "scale/cards.jsonl").write_text("\n".join(lines), encoding="utf-8")
    source = corpus.Corpus(tmp_path)

    queries = source.queries(1500) + source.queries(1500)
    prompts = source.answerable(200, 50) + source.answerable(200, 50)

    assert len(set(queries + prompts)) == 3400
    stored = {text.split()[1] for text in source.texts(50)}
    assert not stored.intersection(" ".join(queries).split())
    assert all(stored.intersection(prompt.split()) for prompt in prompts)
    with pytest.raises(ValueError, match="unused prompts"):
        source.answerable(300, 50)
