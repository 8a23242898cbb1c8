"""Every layer's settings, and the API's own. Apart from the types, so that reading settings loads no GraphQL."""

from pydantic import Field, PositiveInt

from ..findings.options import FindingsOptions
from ..lifecycle.options import LifecycleOptions


class Options(LifecycleOptions, FindingsOptions):
    max_page: PositiveInt = Field(default=5000, description="The largest `first`.")
    max_batch: PositiveInt = Field(default=100_000, description="The most items in one list argument.")
    max_cost: PositiveInt = Field(
        default=500_000, description="The work of one request: 1 for each row returned, 2,000 for each graph walk."
    )
