import random
from itertools import product

from tokenizers.models import BPE

from memory.embedding.compile.merges import lean_merges


def test_fewer_merges_give_the_same_tokens():
    chance = random.Random(0)
    words = ["".join(letters) for size in range(2, 6) for letters in product("abc", repeat=size)]
    for _ in range(20):
        vocabulary = {word: id for id, word in enumerate([*"abc", *chance.sample(words, 200)])}
        splits = ((word[:at], word[at:]) for word in vocabulary for at in range(1, len(word)))
        merges = [split for split in splits if vocabulary.keys() >= set(split)]
        lean = [tuple(merge.split()) for merge in lean_merges({"merges": merges})]
        assert len(lean) < len(merges)
        models = BPE(vocabulary, merges), BPE(vocabulary, lean)
        for _ in range(100):
            text = "".join(chance.choices("abc", k=30))
            before, after = ([token.id for token in model.tokenize(text)] for model in models)
            assert before == after


def test_marked_subwords_and_spaces_are_left_alone():
    model = {"merges": [["a", "##b"], [" ", "##c"]], "continuing_subword_prefix": "##"}
    assert lean_merges(model) == [("a", "##b"), (" ", "##c")]
