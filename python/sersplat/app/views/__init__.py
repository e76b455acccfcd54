"""The pages, a module for each tab."""
