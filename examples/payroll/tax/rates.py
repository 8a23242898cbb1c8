"""What is withheld from pay, and what is added to a sale."""

from runtime import database


def withholding(gross):
    return gross * database.value("SELECT max(rate) FROM tax_bands WHERE floor <= %s", gross)


def sales_tax(amount):
    return amount * 0.08
