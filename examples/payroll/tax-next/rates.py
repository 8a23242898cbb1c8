"""Rates as the authority publishes them."""

from runtime import authority


def withholding(gross):
    return gross * authority.rate("withholding", gross)


def sales_tax(amount):
    return amount * authority.rate("sales", amount)
