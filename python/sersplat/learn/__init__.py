"""What a run knows that one spectrum does not: its axis offset, its ordinary misfit, and what the library lacks."""
