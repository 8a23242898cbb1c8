"""The types of usage, retirement and the impact report."""
