"""Writing a file so that a failure leaves the old one whole."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from seqql.errors import DataError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft of the same name, which takes the file's place and permissions once it is written."""
    try:
        target = path.resolve()
        if target.exists() and not target.is_file():
            raise DataError(f"cannot write {path}: it is not a plain file")
        if target.exists() and not os.access(target, os.W_OK):
            raise DataError(f"cannot write {path}: it is read-only")
        with tempfile.TemporaryDirectory(prefix=".seqql-", dir=target.parent) as folder:
            draft = Path(folder, path.name)
            yield draft
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as fault:
        raise DataError(f"cannot write {path}: {fault.strerror}") from None
