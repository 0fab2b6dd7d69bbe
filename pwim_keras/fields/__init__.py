"""The engine that needs no labels: a model of fields, after Fellegi and Sunter."""
