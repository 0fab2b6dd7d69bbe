"""The lexical additions of edition 1, kept as they are so that its runs keep their scores."""
