"""The general ledger."""

from runtime import database


def book(account, amount):
    database.run("INSERT INTO ledger_entries (account, amount) VALUES (%s, %s)", account, amount)
