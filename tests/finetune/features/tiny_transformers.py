"""Small untrained Hugging Face models, with tokenizers of their families' kinds."""

import string

import torch
import transformers
from tokenizers import pre_tokenizers

WIDTH, DEPTH, POSITIONS = 16, 5, 40
WORDS = ["Ada", "Berg", "left", "Oslo", "the", "and"]
SIZES = {
    "hidden_size": WIDTH,
    "num_hidden_layers": DEPTH,
    "num_attention_heads": 2,
    "intermediate_size": 24,
    "max_position_embeddings": POSITIONS,
    "initializer_range": 0.2,
}


def word_piece_tokenizer():
    letters = string.ascii_letters + string.digits + string.punctuation
    special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    pieces = [*special, *WORDS, *letters, *(f"##{letter}" for letter in letters)]
    return transformers.BertTokenizer({p: n for n, p in enumerate(pieces)}, do_lower_case=False)


def byte_tokenizer(**options):
    merges = [("Ġ", letter) for letter in "ABOl"]
    pieces = [
        "<s>",
        "<pad>",
        "</s>",
        "<unk>",
        "<mask>",
        *sorted(pre_tokenizers.ByteLevel.alphabet()),
    ]
    pieces += map("".join, merges)
    return transformers.RobertaTokenizer({p: n for n, p in enumerate(pieces)}, merges, **options)


def write_model(folder, kind="bert"):
    tokenizer = byte_tokenizer() if kind == "roberta" else word_piece_tokenizer()
    sizes = {**SIZES, "vocab_size": len(tokenizer), "pad_token_id": tokenizer.pad_token_id}
    sizes |= {
        "distilbert": {"hidden_dim": 24},
        "albert": {"embedding_size": 8},
        "t5": {"d_kv": 8, "d_ff": 24, "num_layers": DEPTH, "num_decoder_layers": 1},
        "deberta": {"relative_attention": True, "pos_att_type": ["c2p", "p2c"]},
        "deberta-v2": {"conv_kernel_size": 3},
        "longformer": {"attention_window": [4] * DEPTH},
    }.get(kind, {})
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, **sizes)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
