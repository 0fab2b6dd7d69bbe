"""Tokens, n-grams, IDF and similarities outside the graph. `text/` has those inside it."""
