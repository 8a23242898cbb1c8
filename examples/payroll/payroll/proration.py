"""Pay for part of a month."""

WORKING_DAYS = 22


def prorated(salary, unpaid_days):
    return salary * (WORKING_DAYS - unpaid_days) / WORKING_DAYS
