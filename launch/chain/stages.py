"""A recipe's stages, each as a checked command line and a key of all that decides its result."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from entitype.common.errors import InputError
from entitype.common.files import fingerprint
from entitype.common.progress import warn
from entitype.common.settings import Settings
from entitype.launch.chain.checks import check_corpus, check_pretraining, check_tagger
from entitype.launch.chain.recipe import (
    CorpusTable,
    DownloadTable,
    PretrainTable,
    Recipe,
    TaggerTable,
    as_overrides,
)
from entitype.launch.download.settings import WIKIDATA, Dump
from entitype.pretrain.encoder.formats import ENCODER, ENCODER_FOLDER, WEIGHTS_FILE, find_encoder

OWN_ENCODER, OWN_NAMES, OWN_LABELS = "encoder", "names", "corpus"


class StageKind(StrEnum):
    DOWNLOAD = "download"
    CORPUS = "corpus"
    PRETRAIN = "pretrain"
    LABELS = "labels"
    TAGGERS = "taggers"


@dataclass(frozen=True)
class Stage:
    """`result` is the file that the command writes last. `check` looks for faults beforehand."""

    name: str
    kind: StageKind
    arguments: tuple[str, ...]
    result: Path
    key: str
    after: tuple["Stage", ...] = ()
    check: Callable[[], object] = lambda: None
    settings: Settings | None = None

    @property
    def command(self) -> list[str]:
        words = {
            StageKind.CORPUS: "corpus build",
            StageKind.LABELS: "corpus export",
            StageKind.TAGGERS: "train",
        }
        return [*words.get(self.kind, self.kind.value).split(), *self.arguments]


def plan_stages(recipe: Recipe, until: StageKind = StageKind.TAGGERS) -> list[Stage]:
    """The stages in running order. Every stage's settings are checked here."""
    wanted = list(StageKind)[: list(StageKind).index(until) + 1]
    downloads = _downloads(recipe, recipe.download) if recipe.download else {}
    stages = list(downloads.values())
    corpus = pretrain = labels = None
    if recipe.corpus:
        with _blaming("corpus"):
            stages.append(corpus := _corpus(recipe, recipe.corpus, downloads))
    if recipe.pretrain:
        with _blaming("pretrain"):
            stages.append(pretrain := _pretrain(recipe, recipe.pretrain, corpus))
    for name, table in recipe.taggers.items():
        with _blaming(f"taggers.{name}"):
            if table.train == OWN_LABELS and not labels:
                stages.append(labels := _labels(recipe, corpus))
            tagger = _tagger(recipe, name, table, corpus, pretrain, labels)
        if table.train:
            stages.append(tagger)
        elif StageKind.TAGGERS in wanted:
            warn(f"{tagger.name} is left out until you add --set taggers.{name}.train=FILE.")
    return [stage for stage in stages if stage.kind in wanted]


def _downloads(recipe: Recipe, table: DownloadTable) -> dict[str, Stage]:
    folder = Path(table.folder or Path(recipe.out, "download"))
    dumps: list[Dump] = [table]
    if table.wikidata:
        dumps.append(
            Dump(wiki=WIKIDATA, date=table.wikidata, mirror=table.mirror, contact=table.contact)
        )
    return {
        dump.wiki: Stage(
            f"download/{dump.wiki}",
            StageKind.DOWNLOAD,
            (
                dump.wiki,
                *_options(date=dump.date, mirror=dump.mirror, contact=dump.contact, out=folder),
            ),
            folder / dump.file_name(),
            _key(dump.file_name()),
            settings=dump,
        )
        for dump in dumps
    }


def _corpus(recipe: Recipe, table: CorpusTable, downloads: Mapping[str, Stage]) -> Stage:
    from entitype.common.shards import CORPUS
    from entitype.pipeline.documents.files import find_inputs
    from entitype.pipeline.dump.sources import find_files
    from entitype.pipeline.settings import load

    fetched = {wiki: str(stage.result) for wiki, stage in downloads.items()}
    values = {"wikidata": fetched.pop(WIKIDATA)} if WIKIDATA in fetched else {}
    overrides = _overrides(recipe, values | table.settings)
    dumps = [*fetched.values(), *table.dumps]
    settings = load(table.config, overrides, {"dumps": dumps, "types": table.types or None})
    own_wikidata = [settings.wikidata] if settings.wikidata and not values else []
    tables = find_files([*settings.types, *own_wikidata])
    inputs = [*find_inputs(table.dumps), *tables, settings.tokenizer]
    out = Path(recipe.out, "corpus")
    return Stage(
        "corpus",
        StageKind.CORPUS,
        (
            *dumps,
            *_options(types=table.types, out=out, config=table.config, set=overrides),
            *table.beam,
        ),
        out / CORPUS.file_name,
        _key(settings.model_dump(mode="json", exclude={"workers", "scratch"}), inputs),
        tuple(downloads.values()),
        partial(check_corpus, settings, out),
        settings,
    )


def _pretrain(recipe: Recipe, table: PretrainTable, corpus: Stage | None) -> Stage:
    from entitype.pretrain.settings import load

    overrides = _overrides(recipe, table.settings | ({"probe": table.probe} if table.probe else {}))
    settings = load(table.config, overrides, {"backbone": table.backbone})
    folder, rows = _find_corpus(recipe, corpus, "[pretrain]")
    out = Path(recipe.out, "pretrain")
    origin = settings.start_from and find_encoder(settings.start_from) / WEIGHTS_FILE
    inputs = origin, settings.deepspeed_config, settings.backbone, *(settings.probe or ())
    return Stage(
        "pretrain",
        StageKind.PRETRAIN,
        _options(
            corpus=folder, out=out, config=table.config, backbone=table.backbone, set=overrides
        ),
        out / ENCODER_FOLDER / ENCODER.file_name,
        _key([settings.model_dump(mode="json"), rows], map(str, filter(None, inputs))),
        (corpus,) if corpus else (),
        partial(check_pretraining, settings, out),
        settings,
    )


def _labels(recipe: Recipe, corpus: Stage | None) -> Stage:
    folder, rows = _find_corpus(recipe, corpus, f'train = "{OWN_LABELS}"')
    out, chosen = Path(recipe.out, "labels.conll"), recipe.labels.model_dump()
    arguments = str(folder), "--complete", *_options(format="conll", **chosen, out=out)
    after = (corpus,) if corpus else ()
    return Stage("labels", StageKind.LABELS, arguments, out, _key([chosen, rows]), after)


def _find_corpus(recipe: Recipe, corpus: Stage | None, reader: str) -> tuple[Path, str | None]:
    """Its folder, and its fingerprint if it is no stage of this recipe."""
    from entitype.common.shards import Corpus

    if corpus:
        return corpus.result.parent, None
    if not recipe.pretrain:
        raise InputError(f"{reader} needs a [corpus] table, or pretrain.corpus.")
    folder = Path(str(recipe.pretrain.corpus))
    return folder, Corpus.open(folder).fingerprint


def _tagger(
    recipe: Recipe,
    name: str,
    table: TaggerTable,
    corpus: Stage | None,
    pretrain: Stage | None,
    labels: Stage | None,
) -> Stage:
    from entitype.finetune.settings import load

    values = table.settings
    features = values.get("features", [])
    features = features.replace(", ", ",").split(",") if isinstance(features, str) else features
    features = features if isinstance(features, list) else []  # `load` refuses anything else
    made: dict[str, Stage] = {}  # the stages that features read, by the features' specs
    if OWN_ENCODER in features:
        if not pretrain:
            raise InputError(f"The feature {OWN_ENCODER} needs [pretrain]. Or write encoder:DIR.")
        made[own := f"encoder:{pretrain.result.parent}"] = pretrain
        values["features"] = features = [own if one == OWN_ENCODER else one for one in features]
    if OWN_NAMES in features:
        own = f"names:{_find_corpus(recipe, corpus, f'The feature {OWN_NAMES}')[0]}"
        made |= {own: corpus} if corpus else {}
        values["features"] = [own if one == OWN_NAMES else one for one in features]
    overrides = _overrides(recipe, values)
    settings = load(table.config, overrides)
    labels = labels if table.train == OWN_LABELS else None
    labelled = [file for file in (None if labels else table.train, table.dev, table.test) if file]
    models = [spec for spec in settings.feature_specs if spec.argument and str(spec) not in made]
    sources = filter(None, [*(spec.argument for spec in models), settings.start_from])
    out = Path(recipe.out, "taggers", name)
    files = _options(train=labels.result if labels else table.train, dev=table.dev, test=table.test)
    return Stage(
        f"taggers/{name}",
        StageKind.TAGGERS,
        (*files, *_options(out=out, config=table.config, set=overrides)),
        out / "config.json",
        _key([*settings.as_stated(), files], [*labelled, *sources]),
        tuple(filter(None, (*made.values(), labels))),
        partial(check_tagger, settings, labelled, models, out),
    )


def _overrides(recipe: Recipe, values: Mapping[str, Any]) -> list[str]:
    return list(as_overrides({**({} if recipe.seed is None else {"seed": recipe.seed}), **values}))


def _options(**values: object) -> tuple[str, ...]:
    """`--name value` for each value that is given, and for each item of a list."""
    return tuple(
        word
        for name, value in values.items()
        for item in (value if isinstance(value, list | tuple) else [value])
        if item is not None
        for word in (f"--{name}", str(item))
    )


def _key(settings: object, inputs: Iterable[str] = ()) -> str:
    """An input may be a file, a folder, `FOLDER:split`, or a hub's id, which has no contents.

    A corpus's manifest stands for its shards.
    """
    from entitype.common.shards import CORPUS, NAMES_FILE
    from entitype.pipeline import storage

    def contents(name: str) -> list[str]:
        path = Path(name).expanduser()
        if not storage.is_local(name):
            return [storage.identity(name)]
        if not path.exists():
            path = path.with_name(path.name.partition(":")[0] or path.name)
        if (path / NAMES_FILE).is_file():
            path /= CORPUS.file_name
        files = sorted(path.rglob("*")) if path.is_dir() else [path]
        return [storage.identity(str(file)) for file in files if file.is_file()]

    return fingerprint(version("entitype"), settings, [contents(name) for name in inputs])


@contextmanager
def _blaming(table: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"In the recipe's [{table}]: {error}") from None
