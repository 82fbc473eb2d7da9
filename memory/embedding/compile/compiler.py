"""Turns a sentence-transformers model into the fastest form that gives the same vectors."""

import shutil
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from sentence_transformers import SentenceTransformer

from memory.embedding import manifest
from memory.embedding.compile import samples
from memory.embedding.compile.accuracy import Reference
from memory.embedding.compile.exporting import export_graph, save_graph
from memory.embedding.compile.modern_bert import write_modern_bert
from memory.embedding.compile.quantising import quantise
from memory.embedding.manifest import InputFormat, Manifest, Runtime
from memory.embedding.model_files import files_in, space_of
from memory.embedding.runtime.backends import OnnxBackend, open_sentence_transformer
from memory.embedding.runtime.chunking import Chunker

# Many models take more, but a single fact fades in a longer chunk, and attention grows costly.
MAX_WINDOW = 256
# Limits on Reference.error. An export should be exact; rounding to 8 bits may cost a little.
FLOAT_TOLERANCE = 0.0001
INT8_TOLERANCE = 0.01


def compile_model(source: Path, folder: Path, report: Callable[[str], None]) -> None:
    """Fill the empty `folder` with everything needed to serve the model in `source`."""
    model = open_sentence_transformer(source)
    input_format = _input_format(model)
    tokenizer = getattr(model.tokenizer, "backend_tokenizer", model.tokenizer)
    tokenizer.save(str(folder / manifest.TOKENIZER_FILE), pretty=False)
    chunker = Chunker(folder, input_format)
    reference = Reference(model, chunker)

    runtime: Runtime = "sentence-transformers"
    with _optional_step():
        runtime = _compile_graph(model, chunker, reference, folder)
    if runtime == "sentence-transformers":
        report("This model does not export to ONNX, so it will run more slowly")
        _copy_original(source, folder / manifest.ORIGINAL_FOLDER)

    files = (path for path in folder.rglob("*") if path.is_file())
    Manifest(
        space=space_of(source),
        runtime=runtime,
        dimensions=reference.dimensions,
        input_format=input_format,
        file_sizes={path.relative_to(folder).as_posix(): path.stat().st_size for path in files},
    ).write(folder)


def _input_format(model: SentenceTransformer) -> InputFormat:
    def prompt(*names: str) -> str:
        found = (name for name in (*names, model.default_prompt_name) if name in model.prompts)
        return next((model.prompts[name] for name in found), None) or ""

    return InputFormat(
        window=min(model.max_seq_length or MAX_WINDOW, MAX_WINDOW),
        query_prompt=prompt("query"),
        document_prompt=prompt("document", "passage", "corpus"),
    )


def _compile_graph(
    model: SentenceTransformer, chunker: Chunker, reference: Reference, folder: Path
) -> Runtime:
    with TemporaryDirectory(dir=folder) as scratch:
        float_graph = _try_fusing(model, reference, Path(scratch, "fused")) or _require_accurate(
            export_graph(model, reference.longest_input, Path(scratch, "traced")), reference
        )
        int8_graph = _try_quantising(float_graph, chunker, reference)
        for file in list((int8_graph or float_graph).parent.iterdir()):
            file.rename(folder / file.name)
    return "onnx-int8" if int8_graph else "onnx-float32"


def _try_fusing(model: SentenceTransformer, reference: Reference, folder: Path) -> Path | None:
    with _optional_step():
        backbone = model.transformers_model
        if backbone and backbone.config.model_type == "modernbert":
            graph = save_graph(write_modern_bert(backbone, MAX_WINDOW), folder)
            return _require_accurate(graph, reference)
    return None


def _require_accurate(float_graph: Path, reference: Reference) -> Path:
    if not reference.error(OnnxBackend(float_graph)) <= FLOAT_TOLERANCE:
        raise ValueError("The exported graph gives other vectors than the original")
    return float_graph


def _try_quantising(float_graph: Path, chunker: Chunker, reference: Reference) -> Path | None:
    inputs = [chunker.split_card(text)[0].ids for text in samples.CALIBRATION]
    with _optional_step():
        graph = save_graph(quantise(float_graph, inputs), float_graph.parent.with_name("int8"))
        if reference.error(OnnxBackend(graph)) <= INT8_TOLERANCE:
            return graph
    return None


@contextmanager
def _optional_step() -> Iterator[None]:
    """Skip an optimisation that fails. Lack of disk or memory is raised, so that it is retried."""
    try:
        yield
    except (OSError, MemoryError):
        raise
    except Exception:
        traceback.print_exc()


def _copy_original(source: Path, target: Path) -> None:
    for name in files_in(source):
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / name, target / name)
