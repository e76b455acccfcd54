"""The types that flow through an analysis."""
