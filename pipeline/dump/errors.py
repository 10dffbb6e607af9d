"""The errors for a dump that is truncated, changed or damaged."""

from entitype.common.errors import InputError


class TruncatedError(InputError):
    """A file ends too early. What came before is sound, and a caller may choose to keep it."""


def truncated_error(name: str) -> TruncatedError:
    return TruncatedError(f"{name} is cut short. Copy or download it again.")


def changed_error(name: str) -> InputError:
    return InputError(f"{name} has changed since the job began. Once it is whole, start again.")


def damaged_error(name: str, position: int) -> InputError:
    return InputError(f"{name} is damaged near byte {position:,}. Copy or download it again.")
