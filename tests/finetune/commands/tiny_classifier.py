"""Small Hugging Face token classifiers: untrained, or set by hand to label pieces by a table."""

import torch
import transformers

from tests.finetune.features import tiny_transformers as tiny

IOB = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]


def write_classifier(folder, labels=IOB, table=None, kind="bert", tokenizer=None):
    """With a `table`, each piece gets its label there or else the first, whatever its context."""
    if tokenizer is None:
        tokenizer = tiny.byte_tokenizer() if kind == "roberta" else tiny.word_piece_tokenizer()
    sizes = {**tiny.SIZES, "vocab_size": len(tokenizer), "pad_token_id": tokenizer.pad_token_id}
    config = transformers.AutoConfig.for_model(kind, id2label=dict(enumerate(labels)), **sizes)
    torch.manual_seed(0)
    model = transformers.AutoModelForTokenClassification.from_config(config)
    if table:
        weights = model.state_dict()
        for name, weight in weights.items():
            weight.fill_(name.endswith("LayerNorm.weight"))
        for piece, number in tokenizer.get_vocab().items():
            label = labels.index(table.get(piece, labels[0]))
            model.get_input_embeddings().weight.data[number, label] = 1
        weights["classifier.weight"].copy_(2 * torch.eye(len(labels), tiny.WIDTH))
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
