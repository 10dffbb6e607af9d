"""How LS vectors are trained."""

from pydantic import Field

from entitype.common.settings import Settings


class LsSettings(Settings):
    """The settings of fastText's skip-gram. Vectors are reproducible only with one worker."""

    width: int = Field(100, ge=1)
    window: int = Field(5, ge=1)
    epochs: int = Field(5, ge=1)
    negatives: int = Field(5, ge=1)
    least_count: int = Field(5, ge=1)
    subsampling: float = Field(1e-4, ge=0, lt=1)
    learning_rate: float = Field(0.05, gt=0)
    buckets: int = Field(500_000, ge=1)
    seed: int = Field(0, ge=0, lt=2**32)
    workers: int = Field(1, ge=1)
