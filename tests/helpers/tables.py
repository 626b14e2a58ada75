"""Test cases written as a table."""


def table_rows(table):
    return [line.split(" | ") for line in table.strip().split("\n")]
