"""The layers that the first release's default model added to the paper's."""
