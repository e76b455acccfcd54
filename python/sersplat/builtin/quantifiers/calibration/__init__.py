"""The default quantifier."""
