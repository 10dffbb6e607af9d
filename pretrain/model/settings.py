"""The network's shape. The defaults are those of Ghaddar and Langlais 2019, appendix A.1."""

from typing import Literal, Self

from pydantic import Field, model_validator

from entitype.common.settings import Rate, Settings


class DropoutRates(Settings):
    """`lexicon` is the rate for a word that was counted once. Commoner words drop out less."""

    input: Rate = 0.3
    convolution: Rate = 0.3
    attention: Rate = 0.3
    lexicon: Rate = 0.5


class ModelSettings(Settings):
    width: int = Field(384, ge=1)
    layers: int = Field(8, ge=1, le=32)
    residual_layers: Literal["all"] | tuple[int, ...] = (2, 4, 6)
    heads: int = Field(6, ge=1)
    feed_forward: int = Field(512, ge=1)
    window: int = Field(512, ge=4)
    lexicon: bool = False
    embedding_deviation: float = Field(0.02, gt=0)
    dropout: DropoutRates = DropoutRates()

    def has_residual(self, layer: int) -> bool:
        return self.residual_layers == "all" or layer in self.residual_layers

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        if self.width % self.heads:
            raise ValueError(f"heads ({self.heads}) must divide width ({self.width})")
        if self.residual_layers != "all" and set(self.residual_layers) - set(range(self.layers)):
            raise ValueError(
                f'residual_layers must be "all", or numbers from 0 to {self.layers - 1}'
            )
        return self


class TransformerSettings(Settings):
    """How a Hugging Face backbone is trained. `window` includes its special tokens."""

    window: int = Field(128, ge=8)
    dropout: Rate = 0.0
    tune_pieces: bool = False
