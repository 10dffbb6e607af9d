"""The stage of a recipe's tagger: `train`, or `distill` if it has a teacher."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from entitype.common.errors import InputError
from entitype.common.names import listed_file
from entitype.launch.chain.checks import (
    check_tagger,
    check_teacher,
)
from entitype.launch.chain.recipe import (
    Recipe,
    TaggerTable,
)
from entitype.launch.chain.stage import (
    Stage,
    StageKind,
    as_options,
    find_corpus,
    seeded_overrides,
    stage_key,
)

OWN_ENCODER, OWN_NAMES, OWN_LABELS = "encoder", "names", "corpus"


def tagger_stage(recipe: Recipe, name: str, earlier: Mapping[str, Stage]) -> Stage:
    """`earlier` holds the stages so far, by name."""
    from entitype.finetune.settings import STUDENT, load
    from entitype.formats.type_names import read_find

    table = recipe.taggers[name]
    values, made = _with_own_features(recipe, table.settings, earlier)
    if values.get("start_from") == OWN_ENCODER and table.teacher:
        del values["start_from"]  # a student is small
    elif values.get("start_from") == OWN_ENCODER:
        pretrain = _own_transformer(earlier, "start_from")
        values["start_from"] = run = str(pretrain.result.parents[1])
        made[run] = pretrain
    overrides = seeded_overrides(recipe, values)
    settings = load(table.config or (table.teacher and STUDENT), overrides)
    labels = earlier["labels"] if table.train == OWN_LABELS else None
    labelled = [file for file in (None if labels else table.train, table.dev, table.test) if file]
    models = [spec for spec in settings.feature_specs if spec.argument and str(spec) not in made]
    origin = None if settings.start_from in made else settings.start_from
    sources = filter(None, [*(spec.argument for spec in models), origin])
    out = Path(recipe.out, "taggers", name)
    files = as_options(
        train=labels.result if labels else table.train,
        dev=table.dev,
        test=table.test,
        find=table.find,
    )
    teaching = _teacher_inputs(recipe, table, earlier)

    if table.find and (
        table.teacher in recipe.taggers or not (table.teacher or settings.start_from)
    ):
        raise InputError(
            "find needs an encoder as teacher or start_from. Give one, or set find=[]."
        )
    types = [read_find(table.find, settings.read.encoding)] if table.find else []

    def check() -> None:
        read = settings.read.for_text_and_labels()[1] if table.text else settings.read
        given = settings.model_copy(update={"read": read, "start_from": origin})
        check_tagger(given, labelled, models, out)
        teaching.check()

    return Stage(
        f"taggers/{name}",
        StageKind.TAGGERS,
        (*teaching.arguments, *files, *as_options(out=out, config=table.config, set=overrides)),
        out / "config.json",
        stage_key(
            [*settings.as_stated(), files, *teaching.key, *types],
            [*labelled, *sources, *teaching.inputs],
        ),
        tuple(dict.fromkeys(filter(None, (*made.values(), labels, *teaching.after)))),
        check,
        program="distill" if table.teacher else "train",
    )


class _TeacherInputs(NamedTuple):
    """What a teacher adds to a tagger's stage."""

    arguments: Sequence[str] = ()
    key: Sequence[object] = ()
    inputs: Sequence[str] = ()
    after: Sequence[Stage | None] = ()
    check: Callable[[], object] = lambda: None


def _teacher_inputs(
    recipe: Recipe, table: TaggerTable, earlier: Mapping[str, Stage]
) -> _TeacherInputs:
    """Without `text` the teacher labels the recipe's corpus."""
    if not table.teacher:
        return _TeacherInputs()
    own = earlier.get(f"taggers/{table.teacher}")
    if not own and table.teacher in recipe.taggers:
        raise InputError(f"Its teacher {table.teacher} must come before it, and have a train file.")
    if not own and table.teacher == OWN_ENCODER:
        if not table.find:
            raise InputError('The encoder has no types of its own. Add find = "person,location".')
        own = _own_transformer(earlier, "teacher")
    corpus = folder = rows = None
    if table.corpus_sentences or not table.text:
        corpus = earlier.get("corpus")
        folder, rows = find_corpus(recipe, corpus, "A teacher without text")
    arguments = (
        str(own.result.parent if own else table.teacher),
        *as_options(text=table.text, corpus=folder, sentences=table.corpus_sentences),
    )
    given = None if own else table.teacher
    inputs = [*table.text, *filter(None, [given and (listed_file(given) or given)])]
    return _TeacherInputs(
        arguments,
        [arguments, rows],
        inputs,
        [own, corpus],
        partial(check_teacher, given, table.text, by_names=bool(table.find)),
    )


def _own_transformer(earlier: Mapping[str, Stage], key: str) -> Stage:
    pretrain = earlier.get("pretrain")
    if not pretrain or not getattr(pretrain.settings, "backbone", None):
        raise InputError(f'{key} = "{OWN_ENCODER}" needs [pretrain] with config = "transformer".')
    return pretrain


def _with_own_features(
    recipe: Recipe, values: dict[str, Any], earlier: Mapping[str, Stage]
) -> tuple[dict[str, Any], dict[str, Stage]]:
    """Put the recipe's own folders into the features, and also return the stages that make them."""
    features = values.get("features", [])
    features = features.replace(", ", ",").split(",") if isinstance(features, str) else features
    features = features if isinstance(features, list) else []  # `load` refuses anything else
    made: dict[str, Stage] = {}
    if OWN_ENCODER in features:
        if not (pretrain := earlier.get("pretrain")):
            raise InputError(f"The feature {OWN_ENCODER} needs [pretrain]. Or write encoder:DIR.")
        made[own := f"encoder:{pretrain.result.parent}"] = pretrain
        values["features"] = features = [own if one == OWN_ENCODER else one for one in features]
    if OWN_NAMES in features:
        corpus = earlier.get("corpus")
        own = f"names:{find_corpus(recipe, corpus, f'The feature {OWN_NAMES}')[0]}"
        made |= {own: corpus} if corpus else {}
        values["features"] = [own if one == OWN_NAMES else one for one in features]
    return values, made
