"""What each kind of run asks of the Python API: a module for each, named for it, with a function `work`."""
