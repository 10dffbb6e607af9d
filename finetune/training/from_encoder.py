"""`train --start-from RUN`, where RUN is an encoder that finds types by their names."""

from entitype.common.errors import InputError
from entitype.common.settings import merge
from entitype.finetune.settings import FeatureSpec, TaggerSettings
from entitype.finetune.tagger.locating import EncoderFiles
from entitype.finetune.training.base_tagger import find_base_tagger
from entitype.pretrain import Encoder


def with_encoder(given: TaggerSettings) -> TaggerSettings:
    """If `start_from` is an encoder, turn it into a feature that uses the encoder's heads."""
    encoder = find_base_tagger(given.start_from) if given.start_from else None
    if not isinstance(encoder, EncoderFiles):
        if given.inputs.descriptions and not given.inputs.encoder_heads:
            raise InputError(
                "--find describes types to an encoder. Give --start-from a run of "
                "`entitype pretrain --config transformer`, or leave out --find."
            )
        return given
    specs = given.feature_specs
    if not given.features and encoder.names:
        specs.append(FeatureSpec("names", str(encoder.names)))
    if others := [s for s in specs if s.name == "encoder" and not _is_same(s.argument, encoder)]:
        raise InputError(f"A tagger that starts from an encoder cannot read {others[0]} too.")
    specs = [spec for spec in specs if spec.name != "encoder"]
    changes = {
        "start_from": None,
        "features": [*map(str, specs), f"encoder:{given.start_from}"],
        "inputs": {"encoder_heads": True},
    }
    return TaggerSettings(**merge(given.model_dump(exclude_unset=True), changes))


def _is_same(name: str, encoder: EncoderFiles) -> bool:
    return Encoder.locate(name)[0].resolve() == encoder.folder.resolve()
