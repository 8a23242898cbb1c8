"""Who uses what: daily totals, the feeds that report them, and the dependencies that they reveal."""
