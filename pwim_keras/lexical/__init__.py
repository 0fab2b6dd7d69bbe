"""The rules of tokens, and IDF and similarities outside any graph."""
