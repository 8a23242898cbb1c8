"""Telling people: what each event says, and the outbox that delivers it."""
