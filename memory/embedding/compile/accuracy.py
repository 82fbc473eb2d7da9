"""Measures a compiled model's error against the sentence-transformers original."""

import numpy as np
from sentence_transformers import SentenceTransformer

from memory.embedding.compile import samples
from memory.embedding.runtime.backends import Backend, SentenceTransformerBackend
from memory.embedding.runtime.chunking import Chunker
from memory.embedding.runtime.prepared_encoder import equal_length_batches, normalise_rows


class Reference:
    """The original's vectors for the sample texts, from its own tokenizer and padded batches."""

    def __init__(self, model: SentenceTransformer, chunker: Chunker) -> None:
        def fitting(text: str) -> str:
            # Each side would cut an overlong text in its own way.
            while chunker.truncate_query(text).text != text or len(chunker.split_card(text)) > 1:
                text = text[: len(text) * 9 // 10].strip()
            return text

        texts = [fitting(text) for text in samples.CHECK]
        self._queries = [chunker.truncate_query(text) for text in texts]
        # Three of each, so that the graph meets a batch size it was not traced with.
        self._documents = [chunker.split_card(text)[0] for text in texts] * 3

        original = SentenceTransformerBackend(model)
        queries = original.embed(self._queries, "query")
        documents = original.embed(self._documents[: len(texts)], "document")
        self._vectors = normalise_rows(np.concatenate([queries, *[documents] * 3]))

    @property
    def dimensions(self) -> int:
        return self._vectors.shape[1]

    @property
    def longest_input(self) -> list[int]:
        return max((chunk.ids for chunk in self._documents), key=len)

    def error(self, backend: Backend) -> float:
        """The worst squared distance from the original, as a share of that between two texts.

        A plain cosine would flatter the models that keep all of their vectors close together.
        """
        queries = [backend.embed([chunk], "query")[0] for chunk in self._queries]
        documents = np.empty((len(self._documents), self.dimensions))
        for rows in equal_length_batches(self._documents):
            documents[rows] = backend.embed([self._documents[row] for row in rows], "document")
        vectors = normalise_rows(np.vstack([*queries, documents]))
        worst = np.square(vectors - self._vectors).sum(axis=1).max()
        return float(worst / (2 * self._vectors.var(axis=0).sum()))
