"""A recipe's stages in running order, each with its settings checked."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from entitype.common.errors import InputError
from entitype.common.progress import warn
from entitype.launch.chain.checks import check_corpus, check_pretraining
from entitype.launch.chain.recipe import (
    CorpusTable,
    DownloadTable,
    PretrainTable,
    Recipe,
)
from entitype.launch.chain.stage import (
    Stage,
    StageKind,
    as_options,
    find_corpus,
    seeded_overrides,
    stage_key,
)
from entitype.launch.chain.taggers import OWN_LABELS, tagger_stage
from entitype.launch.download.settings import WIKIDATA, Dump
from entitype.pretrain.encoder.formats import ENCODER, ENCODER_FOLDER, WEIGHTS_FILE, find_encoder


def plan_stages(recipe: Recipe, until: StageKind = StageKind.TAGGERS) -> list[Stage]:
    wanted = list(StageKind)[: list(StageKind).index(until) + 1]
    downloads = _downloads(recipe, recipe.download) if recipe.download else {}
    stages = list(downloads.values())
    corpus = labels = None
    if recipe.corpus:
        with _errors_named_for("corpus"):
            stages.append(corpus := _corpus(recipe, recipe.corpus, downloads))
    if recipe.pretrain:
        with _errors_named_for("pretrain"):
            stages.append(_pretrain(recipe, recipe.pretrain, corpus))
    for name, table in recipe.taggers.items():
        with _errors_named_for(f"taggers.{name}"):
            if table.train == OWN_LABELS and not labels:
                stages.append(labels := _labels(recipe, corpus))
            tagger = tagger_stage(recipe, name, {stage.name: stage for stage in stages})
        if table.train or table.teacher:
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
                *as_options(date=dump.date, mirror=dump.mirror, contact=dump.contact, out=folder),
            ),
            folder / dump.file_name(),
            stage_key(dump.file_name()),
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
    overrides = seeded_overrides(recipe, values | table.settings)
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
            *as_options(types=table.types, out=out, config=table.config, set=overrides),
            *table.beam,
        ),
        out / CORPUS.file_name,
        stage_key(settings.model_dump(mode="json", exclude={"workers", "scratch"}), inputs),
        tuple(downloads.values()),
        partial(check_corpus, settings, out),
        settings,
        program="corpus build",
    )


def _pretrain(recipe: Recipe, table: PretrainTable, corpus: Stage | None) -> Stage:
    from entitype.pretrain.settings import load

    overrides = seeded_overrides(
        recipe, table.settings | ({"probe": table.probe} if table.probe else {})
    )
    folder, rows = find_corpus(recipe, corpus, "[pretrain]")
    flags, language = {"backbone": table.backbone}, _language(recipe, folder)
    settings = load(table.config, overrides, flags, language=language)
    out = Path(recipe.out, "pretrain")
    origin = settings.start_from and find_encoder(settings.start_from) / WEIGHTS_FILE
    inputs = origin, settings.deepspeed_config, settings.backbone, *(settings.probe or ())
    return Stage(
        "pretrain",
        StageKind.PRETRAIN,
        as_options(
            corpus=folder, out=out, config=table.config, backbone=table.backbone, set=overrides
        ),
        out / ENCODER_FOLDER / ENCODER.file_name,
        stage_key([settings.model_dump(mode="json"), rows], map(str, filter(None, inputs))),
        (corpus,) if corpus else (),
        partial(check_pretraining, settings, out),
        settings,
    )


def _language(recipe: Recipe, corpus: Path) -> str | None:
    """Find the corpus's language. Before it is built, use its settings or its dump's name."""
    from entitype.common.shards import CORPUS

    if not recipe.corpus:
        return CORPUS.read(corpus).get("language")
    name = recipe.download.wiki if recipe.download else Path(recipe.corpus.dumps[0]).name
    of_wiki = re.match("[a-z]{2,3}(?=wik)", name)
    return recipe.corpus.settings.get("language") or (of_wiki[0] if of_wiki else None)


def _labels(recipe: Recipe, corpus: Stage | None) -> Stage:
    folder, rows = find_corpus(recipe, corpus, f'train = "{OWN_LABELS}"')
    out, chosen = Path(recipe.out, "labels.conll"), recipe.labels.model_dump()
    arguments = str(folder), "--complete", *as_options(format="conll", **chosen, out=out)
    after = (corpus,) if corpus else ()
    return Stage(
        "labels",
        StageKind.LABELS,
        arguments,
        out,
        stage_key([chosen, rows]),
        after,
        program="corpus export",
    )


@contextmanager
def _errors_named_for(table: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"In the recipe's [{table}]: {error}") from None
