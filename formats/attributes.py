"""Named tuples with optional attributes, which programs that unpack or compare them never see."""

from typing import Any, Self


class WithAttributes:
    """A mixin that must come before the named tuple among a class's bases.

    Each attribute is None in the class, so a record that has none costs no more than a tuple.
    """

    id: str | None

    def with_id(self, known: str | None) -> Self:
        return self if known is None else self._replace(id=known)

    def _replace(self, **changes: Any) -> Self:
        given = {n: changes.pop(n) for n in list(changes) if getattr(type(self), n, n) is None}
        changed: Self = super()._replace(**changes)  # type: ignore[misc]
        if attributes := self.__dict__ | given:
            changed.__dict__ = attributes
        return changed

    __replace__ = _replace

    def __repr__(self) -> str:
        others = "".join(f", {name}={value!r}" for name, value in vars(self).items())
        return f"{super().__repr__()[:-1]}{others})"
