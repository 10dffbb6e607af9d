"""The folders that pretraining writes, named without importing torch."""

from pathlib import Path

from entitype.common.hub import locate
from entitype.common.manifest import Format
from entitype.common.output import OutputFolder, layouts

ENCODER = Format("encoder", version=3, made_by="entitype pretrain", file_name="config.json")
CHECKPOINT = Format("checkpoint", version=3, made_by="entitype pretrain", checked=())

ENCODER_FOLDER = "encoder"
CHECKPOINTS_FOLDER = "checkpoints"
NAMES_FOLDER = "names"  # the commonest names of a transformer's corpus
WEIGHTS_FILE = "model.safetensors"
HEADS_FILE = "heads.safetensors"  # the weights that pretraining adds to a backbone
LABEL_MODEL_FILE = "label-model.safetensors"  # the backbone's weights before training


def find_encoder(name: str | Path) -> Path:
    """The encoder's own folder, given that, a run folder, or a Hugging Face id."""
    folder = locate(name, ENCODER)
    is_run = not (folder / ENCODER.file_name).exists() and (folder / ENCODER_FOLDER).is_dir()
    return folder / ENCODER_FOLDER if is_run else folder


def output_folders(out: Path, *, has_names: bool = True) -> tuple[OutputFolder, OutputFolder]:
    """Return the output folders of a run and of its encoder."""
    layout = layouts.PRETRAINING if has_names else layouts.PRETRAINING.without(f"{NAMES_FOLDER}/")
    return OutputFolder(out, layout), OutputFolder(out / ENCODER_FOLDER, layouts.ENCODER)
