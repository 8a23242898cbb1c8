"""Readers of source code and of the manifests of its packages."""

from ..facts import Reader
from . import ignored, javascript, python

READERS: tuple[Reader, ...] = (python.READER, javascript.READER, ignored.READER)
