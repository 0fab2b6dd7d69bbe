"""The models of earlier releases, kept so that their runs score and resume as they did.

A checkpoint holds its arrays in the order of the graph's layers, so that order must not change.
"""
