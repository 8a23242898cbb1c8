"""The operator's settings for usage, retirement and notifications."""

from ..removal.options import RemovalOptions


class LifecycleOptions(RemovalOptions):
    pass
