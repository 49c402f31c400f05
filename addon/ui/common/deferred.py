"""`api`, imported on first use: it brings NumPy, which would make enabling the add-on slow."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ... import api
else:

    class _Deferred:
        def __getattr__(self, name: str) -> Any:
            return getattr(importlib.import_module("...api", __package__), name)

    api = _Deferred()

__all__ = ["api"]
