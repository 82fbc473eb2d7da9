"""Small models with random weights, in the sentence-transformers layout."""

import torch
import transformers
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Dense, Pooling, Transformer
from tokenizers import Tokenizer, models, pre_tokenizers, processors, trainers

from memory.embedding.compile import samples

WIDTH = 32
WINDOW = 64
PROMPTS = {"query": "query: ", "document": "passage: "}
PAD, START, END = range(3)


def train_tokenizer():
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    trainer = trainers.BpeTrainer(
        vocab_size=500,
        special_tokens=["<|pad|>", "<|start|>", "<|endoftext|>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator([*samples.CALIBRATION, *samples.CHECK], trainer)
    tokenizer.post_processor = processors.TemplateProcessing(
        single="<|start|> $A <|endoftext|>",
        special_tokens=[("<|start|>", START), ("<|endoftext|>", END)],
    )
    return tokenizer


def save_model(
    folder, *, architecture="bert", seed=0, include_prompt=True, plain=False, **settings
):
    """A plain model's vector is that of its first token."""
    torch.manual_seed(seed)
    local_attention = {"local_attention": 16} if architecture == "modernbert" else {}
    config = transformers.AutoConfig.for_model(
        architecture,
        vocab_size=500,
        hidden_size=WIDTH,
        intermediate_size=2 * WIDTH,
        num_hidden_layers=2,
        num_attention_heads=2,
        max_position_embeddings=WINDOW,
        initializer_range=0.1,
        pad_token_id=PAD,
        bos_token_id=START,
        cls_token_id=START,
        eos_token_id=END,
        sep_token_id=END,
        **local_attention,
        **settings,
    )
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=train_tokenizer(), pad_token="<|pad|>", eos_token="<|endoftext|>"
    ).save_pretrained(folder)
    modules = [Transformer(str(folder), max_seq_length=WINDOW)]
    if plain:
        modules += [Pooling(WIDTH, "cls")]
    else:
        modules += [Pooling(WIDTH, include_prompt=include_prompt), Dense(WIDTH, WIDTH // 2)]
    model = SentenceTransformer(modules=modules, prompts=PROMPTS, device="cpu")
    model.save(str(folder), create_model_card=False)
    return folder
