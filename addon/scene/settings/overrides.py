"""Flags without which a setting on a library override is lost when the file is opened again."""

from typing import Any

OVERRIDABLE: Any = {"LIBRARY_OVERRIDABLE"}
INSERTABLE: Any = {"LIBRARY_OVERRIDABLE", "USE_INSERTION"}
