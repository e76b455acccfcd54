"""From a library and settings to a method, and from spectra to a result."""
