import json
import sys
from pathlib import Path

import numpy as np
import pytest

from benchmarks import fit_ranker
from benchmarks.datasets import DataSet, load
from benchmarks.fitting import trials
from benchmarks.fitting.regression import fit_softmax
from memory.search.ranking.weights import load_weights


def test_softmax_regression_recovers_weights_within_their_bounds():
    chance = np.random.default_rng(0)
    values = chance.normal(size=(2_000, 5, 3))
    chosen = (values @ [2, -1, -1] + chance.gumbel(size=(2_000, 5))).argmax(axis=1)
    targets = np.eye(5)[chosen].ravel()

    def fitted(bounds):
        return fit_softmax(values.reshape(-1, 3), np.full(2_000, 5), targets, np.array(bounds), 0.1)

    assert fitted([(-9, 9)] * 3) == pytest.approx([2, -1, -1], abs=0.15)
    assert fitted([(-9, 9), (-9, 9), (0, 9)])[2] == 0


def test_the_script_writes_folds_that_the_ranker_can_load(encoder, tmp_path, monkeypatch, capsys):
    notes = load(Path(trials.__file__).parent, trials.AGENT_NOTES)
    sets = [
        DataSet(
            name,
            [card for card in notes.cards if card["project"] in projects],
            [query for query in notes.queries if query["project"] in projects],
        )
        for name, projects in {
            "locomo": ("storefront", "logistics"),
            "dupbugs": ("forecasting", "personal"),
        }.items()
    ]
    sets.append(DataSet(trials.COMMITS, [c for c in notes.cards if c["project"] == "gateway"], []))
    monkeypatch.setattr(trials, "COMMIT_STORES", [20])
    monkeypatch.setattr(trials, "SMALL_STORES", {20: 1, 5: 1, 1: 2})
    monkeypatch.setattr(trials, "OFF_TOPIC_FROM_EACH_SET", 10)
    monkeypatch.setattr(fit_ranker, "load_sets", lambda folder: sets)
    monkeypatch.setattr(fit_ranker, "load_encoder", lambda model, report: encoder)
    arguments = ["data", "--cache", str(tmp_path), "--folds-to", str(tmp_path)]
    monkeypatch.setattr(sys, "argv", ["fit_ranker", *arguments])
    fit_ranker.main()

    assert "locomo recall@10" in capsys.readouterr().out
    assert json.loads((tmp_path / "folds.json").read_bytes()) == {
        "fold-0.json": ["logistics", "forecasting", "gateway"],
        "fold-1.json": ["storefront", "personal"],
    }
    monkeypatch.setenv("MEMSEA_RANKER_WEIGHTS", str(tmp_path / "fold-1.json"))
    assert load_weights()["hybrid"].confidence["similarity"] > 0
