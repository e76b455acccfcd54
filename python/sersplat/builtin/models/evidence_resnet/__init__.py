"""The network of the two-stage paper: evidence for each substance, learnt from pure spectra."""
