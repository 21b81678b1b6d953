"""Tiny untrained encoders, so that tests of the transformer plugins need no download."""

import string

WORDS = (
    "the a is was and but not good great love bad awful hate food service queue doctors vaccine "
    "lockdown negative neutral positive subjective objective user face"
)


def tiny_encoder(folder, labels=None, family="bert", positions=128, spread=0.1):
    """Write a two-layer encoder into `folder`, with a classification head if `labels` are given."""
    import torch
    import transformers

    letters = string.ascii_lowercase + string.digits
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS.split(), *string.punctuation]
    pieces = dict.fromkeys([*pieces, *letters, *(f"##{letter}" for letter in letters)])
    vocabulary = {piece: number for number, piece in enumerate(pieces)}
    config = transformers.AutoConfig.for_model(
        family,
        vocab_size=len(vocabulary),
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        max_position_embeddings=positions,
        pad_token_id=0,
        initializer_range=spread,
        **{"hidden_dim" if family == "distilbert" else "intermediate_size": 64},
        **({"id2label": dict(enumerate(labels))} if labels else {}),
    )
    kind = transformers.AutoModelForSequenceClassification if labels else transformers.AutoModel
    with torch.random.fork_rng():
        torch.manual_seed(0)
        model = kind.from_config(config)
        for name, weights in model.named_parameters():
            if name.endswith("bias"):
                torch.nn.init.normal_(weights, std=spread / 2)
    model.save_pretrained(folder)
    tokenizer = "DistilBertTokenizer" if family == "distilbert" else "BertTokenizer"
    getattr(transformers, tokenizer)(vocab=vocabulary).save_pretrained(folder)
    return folder
