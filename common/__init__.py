"""Code that several stages share. Only `tensors` imports torch, and nothing imports Beam."""

from entitype.common.errors import EntitypeError, InputError

__all__ = ["EntitypeError", "InputError"]
