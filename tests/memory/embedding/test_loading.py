import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from filelock import FileLock

from memory.embedding.encoder import ModelUnavailable
from memory.embedding.manifest import WEIGHTS_FILE, is_prepared
from memory.embedding.messages import hide_credentials
from memory.embedding.model_files import files_in, space_of
from memory.embedding.runtime import loading
from memory.embedding.runtime.loading import load_encoder

from .fake_hub import NAME, REVISION

LOAD_SCRIPT = """
import pathlib, sys
from memory.embedding.runtime import loading
loading.user_cache_path = lambda name: pathlib.Path(sys.argv[2]).parent
encoder = loading.load_encoder(sys.argv[1], lambda line: print(line, flush=True))
encoder.encode_query("hello")
print(sorted({"torch", "transformers", "sentence_transformers"} & set(sys.modules)))
"""


def load_command(model, models):
    return [sys.executable, "-c", LOAD_SCRIPT, model, models]


def failure_of(model):
    with pytest.raises(ModelUnavailable) as caught:
        load_encoder(str(model))
    return caught.value


def test_two_starts_prepare_once_and_later_ones_need_no_hub(hub, models, tiny_source):
    hub.outages = 1
    lines = []
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(load_encoder, [NAME] * 2, [lines.append] * 2)
    assert first.space == second.space == space_of(tiny_source)
    assert hub.downloaded == files_in(tiny_source)
    assert sum("trying again" in line for line in lines) == 1
    assert sum(line.startswith("Compiling") for line in lines) == 1

    hub.outages = 100
    later = subprocess.run(load_command(NAME, models), capture_output=True, text=True, check=True)
    assert later.stdout == "[]\n"
    assert hub.outages == 100


def test_a_killed_start_leaves_no_child_and_no_litter(hub, models):
    hub.flowing.clear()
    for _ in range(2):
        with subprocess.Popen(load_command(NAME, models), stdout=subprocess.PIPE) as parent:
            assert any(b"% of" in line for line in parent.stdout)
            parent.kill()
        [lock] = models.glob("*.lock")
        with FileLock(lock, timeout=30):  # The child holds this for as long as it lives.
            assert len(list(models.rglob("*.incomplete"))) == 1

    hub.flowing.set()
    encoder = load_encoder(NAME)
    assert [path for path in models.iterdir() if path.is_dir()] == [encoder.folder]


def test_a_damaged_copy_is_prepared_again_whatever_the_surroundings(
    tiny_source, tiny_prepared, models, tmp_path, monkeypatch
):
    folder = shutil.copytree(tiny_prepared, loading.locate_model(str(tiny_source))[1])
    (folder / WEIGHTS_FILE).write_bytes(b"")
    (tmp_path / "filelock.py").write_text("raise SystemExit('imported from the working folder')")
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "sitecustomize.py").write_text("import os; os.write(1, b'noise \\xff')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    monkeypatch.chdir(tmp_path)

    assert load_encoder(str(tiny_source)).folder == folder
    assert is_prepared(folder)


def test_a_model_prepared_by_release_0_2_0_serves_without_the_hub(hub, models, tiny_prepared):
    folder = shutil.copytree(tiny_prepared, models / "tiny-v1-e7f063ad-f2")
    assert load_encoder(NAME).folder == folder
    assert hub.downloaded == []


def test_the_hub_cache_stands_in_when_offline(hub, models, tiny_source, tmp_path, monkeypatch):
    cached = tmp_path / "hub" / "hub" / "models--acme--tiny"
    shutil.copytree(tiny_source, cached / "snapshots" / REVISION)
    (cached / "refs").mkdir()
    (cached / "refs" / "main").write_text(REVISION)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert load_encoder(NAME).space == space_of(tiny_source)
    assert hub.downloaded == []


def test_an_unknown_name_is_not_worth_retrying(hub, models):
    failure = failure_of("acme/missing")
    assert not failure.retryable
    assert "acme/missing" in str(failure) and "MEMSEA_MODEL" in str(failure)


def test_an_outage_is_worth_retrying_and_shows_no_proxy_password(hub, models, monkeypatch):
    hub.outages = 100
    monkeypatch.setenv("HTTP_PROXY", hub.url.replace("//", "//ann:hunter2@"))
    failure = failure_of(NAME)
    assert failure.retryable
    assert "HF_ENDPOINT" in str(failure) and "hunter2" not in str(failure)


@pytest.mark.parametrize("proxy", ["http://ann:p@ss@proxy:80", "ann:p@ss@proxy:80"])
def test_credentials_are_hidden(proxy):
    assert hide_credentials(f"Bad proxy '{proxy}'") == f"Bad proxy '{proxy}'".replace(
        "ann:p@ss@", ""
    )


@pytest.mark.parametrize("model", ["", "/no/such/folder", "two words", "a/b/c", "nul\0"])
def test_neither_name_nor_folder(model, models):
    failure = failure_of(model)
    assert not failure.retryable and "neither a hub name nor a folder" in str(failure)


def test_a_folder_without_weights(tiny_source, models, tmp_path):
    shutil.copytree(tiny_source, tmp_path / "bare", ignore=shutil.ignore_patterns("*.safetensors"))
    failure = failure_of(tmp_path / "bare")
    assert not failure.retryable and "does not load" in str(failure)


def test_code_in_a_model_is_not_run(tiny_source, models, tmp_path):
    source = shutil.copytree(tiny_source, tmp_path / "custom")
    (source / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\nclass Layer: ...")
    modules = json.loads((source / "modules.json").read_text())
    modules[-1]["type"] = "custom.Layer"
    (source / "modules.json").write_text(json.dumps(modules))
    assert "code of its own" in str(failure_of(source))
    assert not (tmp_path / "ran").exists()


def test_a_cache_that_cannot_be_written(tiny_source, models):
    models.parent.write_text("a file in the way")
    assert "permissions" in str(failure_of(tiny_source))


def test_without_the_semantic_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert not loading.semantic_installed()
    assert ".[semantic]" in str(failure_of(NAME))
