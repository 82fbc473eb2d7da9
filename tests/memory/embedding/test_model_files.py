import shutil

from memory.embedding.model_files import needed_files, space_of


def test_one_copy_of_the_weights_is_needed():
    names = [
        "config.json",
        "model.safetensors",
        "pytorch_model.bin",
        "tf_model.h5",
        "training_args.bin",
        "modeling.py",
        "README.md",
        "2_Dense/pytorch_model.bin",
        "onnx/config.json",
        ".cache/notes.json",
    ]
    assert needed_files(names) == ["2_Dense/pytorch_model.bin", "config.json", "model.safetensors"]


def test_the_space_ignores_place_and_unused_files(tiny_source, tmp_path):
    copy = shutil.copytree(tiny_source, tmp_path / "elsewhere")
    (copy / "README.md").write_text("notes")
    assert space_of(copy) == space_of(tiny_source)
    assert space_of(copy).isascii() and len(space_of(copy)) <= 64


def test_the_space_follows_weights_tokenizer_and_settings(tiny_source, tmp_path):
    copy = shutil.copytree(tiny_source, tmp_path / "copy")
    spaces = {space_of(copy)}
    for name in ("model.safetensors", "tokenizer.json", "1_Pooling/config.json"):
        content = bytearray((copy / name).read_bytes())
        content[-1] ^= 1
        (copy / name).write_bytes(content)
        spaces.add(space_of(copy))
    assert len(spaces) == 4
