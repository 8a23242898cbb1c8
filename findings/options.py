"""The operator's settings for findings and simplify."""

from ..removal.options import RemovalOptions


class FindingsOptions(RemovalOptions):
    pass
