from tests.tables.conftest import save, tickets, triples

__all__ = ["save", "tickets", "triples"]
