"""Splitting plain text into sentences and words, the way a training corpus was split."""

from entitype.formats.segmenter.splitting import Segmenter, Tokens

__all__ = ["Segmenter", "Tokens"]
