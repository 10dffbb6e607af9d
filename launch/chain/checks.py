"""Checking a stage's inputs and folder up front, and not after days of earlier stages."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from entitype.common.errors import InputError
from entitype.common.output import OutputFolder, layouts
from entitype.pretrain.encoder.formats import ENCODER, find_encoder, output_folders

if TYPE_CHECKING:
    from entitype.finetune.settings import FeatureSpec, TaggerSettings
    from entitype.pipeline.settings import CorpusSettings
    from entitype.pretrain.settings import PretrainSettings


def check_corpus(settings: "CorpusSettings", out: Path) -> None:
    from entitype.pipeline.job.output_folder import check_no_overwrite
    from entitype.pipeline.settings import TRAIN_TOKENIZER, CorpusSettings
    from entitype.pipeline.shards.vocabulary import load_vocabulary

    check_no_overwrite(settings, str(out))
    if settings.tokenizer not in (TRAIN_TOKENIZER, CorpusSettings().tokenizer):
        load_vocabulary(settings.tokenizer)


def check_pretraining(settings: "PretrainSettings", out: Path) -> None:
    """A backbone is fetched now, since the nodes that train may have no network."""
    for folder in output_folders(out, has_names=bool(settings.backbone)):
        folder.check()
    if settings.probe:
        from entitype.formats.labelled import ReadOptions, read_sentences

        for file in settings.probe:
            read_sentences(file, ReadOptions(encoding=settings.encoding))
    if settings.backbone:
        from entitype.common.model_files import ModelFiles

        files = ModelFiles.find(settings.backbone)

        from entitype.common.tensors.backbone import Backbone

        Backbone(files)


def check_tagger(
    settings: "TaggerSettings", labelled: Sequence[str], models: Sequence["FeatureSpec"], out: Path
) -> None:
    """`models` are the features that are made from something that the recipe does not build."""
    from entitype.formats.labelled import read_sentences

    OutputFolder(out, layouts.TAGGER).check([*labelled, *(spec.argument for spec in models)])
    for file in labelled:
        read_sentences(file, settings.read)
    for spec in models:
        _require_source(spec)
    if settings.start_from:
        from entitype.finetune.training.base_tagger import find_base_tagger

        find_base_tagger(settings.start_from)
    if (pipeline := settings.spacy_pipeline) and not _is_path_or_package(pipeline):
        raise InputError(f"There is no spaCy pipeline {pipeline}. Install it, or check the path.")


def check_teacher(teacher: str | None, texts: Sequence[str], *, by_names: bool) -> None:
    """A teacher from the hub is fetched now, since the nodes that train may have no network."""
    from entitype.finetune.tagger.locating import find_tagger

    if missing := [text for text in texts if not Path(text).exists()]:
        raise InputError(f"The text {missing[0]} does not exist. Check the path.")
    if teacher:
        find_tagger(teacher, by_names=by_names)


def _require_source(spec: "FeatureSpec") -> None:
    from entitype.common.model_files import require_model

    if spec.name == "encoder":
        ENCODER.read(find_encoder(spec.argument))
    elif spec.name == "hf":
        require_model(spec.argument)
    elif not _is_path_or_package(spec.argument):
        raise InputError(f"The file of the feature {spec} does not exist. Check the path.")


def _is_path_or_package(name: str) -> bool:
    return Path(name).expanduser().exists() or (name.isidentifier() and bool(find_spec(name)))
