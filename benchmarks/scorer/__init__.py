"""The training of the default model's scorer, on simulated spectra alone."""
