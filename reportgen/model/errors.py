"""Errors that are the user's to fix, worded as: where, what was found, what to do."""

from __future__ import annotations


class InputError(Exception):
    """A file, the config or an argument cannot be used."""

    def __init__(self, cause: str, place: str | None = None, fix: str | None = None, path: str | None = None) -> None:
        # Every field goes to Exception, so that the error survives pickling between processes.
        super().__init__(cause, place, fix, path)
        self.cause = cause
        self.place = place
        self.fix = fix
        self.path = path

    def in_file(self, path: str) -> InputError:
        """The same error, naming its file. Readers raise without one, and the caller adds it."""
        return InputError(self.cause, self.place, self.fix, self.path or path)

    def __str__(self) -> str:
        where = ", ".join(part for part in (self.path, self.place) if part)
        first = f"{where}: {self.cause}" if where else self.cause
        return f"{first}\n  {self.fix}" if self.fix else first


class PublishError(Exception):
    """A comment or a push did not go through."""


class NotResultsError(InputError):
    """A file that looked like results and holds none. Where it merely lies in a folder, it is skipped."""
