"""The source of `pwim_keras/fields/start.npz`: generated tables, and training on them."""
