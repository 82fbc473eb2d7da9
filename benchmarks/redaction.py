"""Count the ordinary texts that the redactor alters, and time it.

Usage: python -m benchmarks.redaction DATA_FOLDER [--set NAME] [--show]
"""

import argparse
import gzip
import json
import time
from collections import Counter
from difflib import SequenceMatcher
from pathlib import Path

from memsea.core.redaction import redact

CONTEXT_CHARACTERS = 50


def read_texts(folder: Path) -> list[str]:
    packed = folder / "cards.jsonl.gz"
    if packed.exists():
        content = gzip.decompress(packed.read_bytes())
    else:
        content = (folder / "cards.jsonl").read_bytes()
    return [json.loads(line)["text"] for line in content.splitlines()]


def altered_spans(text: str, masked: str) -> list[str]:
    """Each altered run of words, between ⟦ and ⟧, with some context."""
    words = text.split()
    changes = SequenceMatcher(None, words, masked.split(), autojunk=False).get_opcodes()
    return [
        f"{' '.join(words[:start])[-CONTEXT_CHARACTERS:]} ⟦{' '.join(words[start:end])}⟧ "
        f"{' '.join(words[end:])[:CONTEXT_CHARACTERS]}"
        for change, start, end, _, _ in changes
        if change != "equal"
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("--set", default="scale", help="the data set to read (default: scale)")
    parser.add_argument("--show", action="store_true", help="print each altered span")
    arguments = parser.parse_args()
    try:
        texts = read_texts(arguments.data / arguments.set)
    except OSError as error:
        parser.error(str(error))

    started = time.process_time()
    altered = [(text, result) for text in texts if (result := redact(text)).kinds]
    seconds = time.process_time() - started

    if arguments.show:
        for text, result in altered:
            for span in altered_spans(text, result.text):
                print(f"{','.join(dict.fromkeys(result.kinds))}: {span}")
    kinds = Counter(kind for _, result in altered for kind in result.kinds)
    print(f"altered {len(altered):,} of {len(texts):,} texts; spans by kind: {dict(kinds)}")
    print(
        f"{len(texts) / seconds:,.0f} texts per second; {seconds / len(texts) * 1e6:.1f} µs each, "
        f"for {sum(map(len, texts)) / len(texts):.0f} characters on average"
    )


if __name__ == "__main__":
    main()
