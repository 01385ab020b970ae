"""Libraries that only some features need."""

from importlib import import_module
from typing import Any

from seqql.errors import Error


def require(module: str, feature: str, package: str | None = None) -> Any:
    """Import an optional library, or say what to install."""
    try:
        return import_module(module)
    except ImportError as missing:
        package = package or module.partition(".")[0]
        raise Error(f"{feature} needs {package}", hint=f"pip install {package}") from missing
