"""Looking after a library: its bad replicates, its forms, and the references that it lacks."""
