"""Connects each app's hooks to the apps above it."""

from protection.wiring import cases, matching, operations, takedowns


def connect() -> None:
    cases.connect()
    matching.connect()
    takedowns.connect()
    operations.connect()
