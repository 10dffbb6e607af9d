"""The files of each kind of output folder, and the marks by which ours are told from a user's.

Ownership is read from the files themselves, so it survives a copy, a crash and an upgrade.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

_ANY = b""
_STAMP = "[0-9a-f]" * 16
_CARD = rb"\A---\nlibrary_name: entitype\n"
_TOKENIZER = rb'"added_tokens":'


def _format(kind: str) -> bytes:
    return rb'"format": ?"entitype-%b' % kind.encode()


@dataclass(frozen=True)
class FolderLayout:
    """The files that entitype writes in one kind of folder.

    `result` and `working` map a glob to a pattern that the first bytes of our file match. A glob
    that ends in a slash is a folder, which is ours if one of its files matches. The manifest and
    the `working` files prove that the folder is ours. The `result` files are ours only beside such
    a proof.
    """

    kind: str
    manifest: str | None = None
    result: Mapping[str, bytes] = field(default_factory=dict)
    working: Mapping[str, bytes] = field(default_factory=dict)

    @property
    def next_manifest(self) -> str:
        """Where a new manifest waits while the files of its result are moved in."""
        return f".{self.manifest}.next"

    @property
    def proofs(self) -> dict[str, bytes]:
        manifests = (self.manifest, self.next_manifest) if self.manifest else ()
        return {**dict.fromkeys(manifests, _format(f'{self.kind}"')), **self.working}

    def without(self, name: str) -> Self:
        """The layout for a run that will not write this file."""
        return replace(self, result={glob: m for glob, m in self.result.items() if glob != name})


_LINK_TABLE = {
    "link-table/*.npy": rb"\A\x93NUMPY",
    "link-table/manifest.json": _format("link-table"),
}

# A card is matched from end to end, so that one that a user has added to is not replaced.
_SPLITS_AND_COUNTS = rb"configs:\n(?:[- ] .*\n)+---\n\n# An entitype corpus\n\n.*\n.*\n\n"
_CORPUS_CARD = (
    rb'\A---\n(?:language:\n- "\w+"\n)?(?P<licence>license: cc-by.*\n)?'
    rb"annotations_creators:\n- .*\ntask_categories:\n- .*\ntask_ids:\n- .*\n"
    + _SPLITS_AND_COUNTS
    + rb"## Labels\n\n.*\n\n(?:    \d.*\n)*\n## Licence\n\n"
    rb".*(?(licence)names its article|entitype does not know)\.\n\Z"
)
_FIRST_CORPUS_CARD = (
    rb"\A---\n" + _SPLITS_AND_COUNTS + rb".*(?:by its editors|of its documents)\.\n\Z"
)

CORPUS = FolderLayout(
    "corpus",
    "manifest.json",
    result={
        "README.md": _CORPUS_CARD + b"|" + _FIRST_CORPUS_CARD,
        "tokenizer.json": _TOKENIZER,
        "names.parquet": rb"\APAR1",
        "open-labels.parquet": rb"\APAR1",
        "wikidata-types.tsv.gz": rb"\A\x1f\x8b\x08\0{5}",
        "catalog/*.bin": _ANY,
        "name-table/*.npy": rb"\A\x93NUMPY",
        "name-table/manifest.json": _format("name-table"),
        **_LINK_TABLE,
        f"data/*-{_STAMP}.parquet": _ANY,
        "work/refusal.txt": _ANY,
        f"work/*/{_STAMP}.*": _ANY,
    },
    working={
        "work/plan.json": rb'\A\{"settings":\{"dumps":',
        "catalog/manifest.json": _format("catalog"),
    },
)
ENCODER = FolderLayout(
    "encoder",
    "config.json",
    result={
        "model.safetensors": rb'"network\.pieces\.weight"|"format":"pt"',
        "heads.safetensors": rb'"place_head\.weight"',
        "label-model.safetensors": rb'"entitype":"label-model"',
        "tokenizer.json": _TOKENIZER,
        "tokenizer_config.json": rb'"tokenizer_class":',
        "README.md": _CARD,
    },
)
PRETRAINING = FolderLayout(
    "pretraining run",
    result={"names/": _format("name-table")},
    working={
        "encoder/config.json": _format("encoder"),
        "checkpoints/step-[0-9]*/": _format("checkpoint") + rb'|"type_head\.weight"',
        "log.jsonl": rb'\A\Z|\A\{"step": .*"(?:data_wait_share|probe)": ',
        "tensorboard/events.out.tfevents.*.entitype": rb"\A\Z|train/data_wait_share|probe/f1",
    },
)
TAGGER = FolderLayout(
    "tagger",
    "config.json",
    result={
        "model.safetensors": rb'"crf\.moves"',
        "parser.safetensors": rb'"biaffine\.weight"',
        "vocabulary.json": rb'\A\{"words":\{',
        "segmenter.json": rb'\A\{"words":["n]',
        "metrics.json": rb'"train_tokens_per_second"',
        "README.md": _CARD,
        "features/*-[0-9]*/": _format(""),
    },
    working=dict.fromkeys(
        (f"{part}checkpoint.safetensors" for part in ("", ".parser/", ".refit/", ".refit.parser/")),
        _format("tagger-checkpoint"),
    ),
)
_ONNX = rb"\A\x08[\0-\x7f]\x12\x08entitype"  # its version, and then its producer
EXPORTED = FolderLayout(
    "exported-tagger",
    "config.json",
    result={
        **dict.fromkeys(("model.onnx", "parser.onnx", "relations.onnx"), _ONNX),
        "model.onnx.data": _ANY,
        "inputs.json": rb'\A\{"model":',
        "transitions.json": rb'\A\{"start":',
        "segmenter.json": TAGGER.result["segmenter.json"],
        "tokenizer.json": _TOKENIZER,
        "README.md": _CARD,
        "features/*-[0-9]*/": _format("") + b"|" + _ONNX,
        **_LINK_TABLE,
    },
)
LS = FolderLayout("ls", "manifest.json", result={"weights.safetensors": rb'"buckets":.*"ngrams":'})
EXPERIMENT = FolderLayout(
    "experiment",
    working={
        "report.md": rb"paired resamples of the sentences, for these seeds\.\n\Z",
        "report.json": rb'"dev_only": \w+,\s+"resamples":',
        "report.html": rb"paired resamples of the sentences",
        "runs/*/*/seed-*/result.json": rb'\A\{"stamp":"\w{16}","metrics":',
        "runs/*/*/seed-*/train.log": rb"\A\Z|; .*\d sentences?, [\d,]+ tokens?",
    },
)
_TAGGED_SHARDS = tuple(
    f"part-[0-9]*-{_STAMP}.{suffix}"
    for suffix in ("jsonl", "parquet", "csv", "txt", "html", "conll", "conllu", "json")
)
TAGGED = FolderLayout(
    "tagged-folder",
    "_manifest.json",
    result=dict.fromkeys((*_TAGGED_SHARDS, "work/refusal.txt"), _ANY),
    working={
        "work/plan.json": rb'\A\{"asked":',
        "work/placed.json": rb'\A\["part-',
        f"work/tagged/{_STAMP}.*": _ANY,
    },
)
# Its stages' folders lie inside it, and each has its own layout.
RECIPE = FolderLayout("recipe")

LAYOUTS = (CORPUS, ENCODER, PRETRAINING, TAGGER, EXPORTED, LS, EXPERIMENT, TAGGED)
