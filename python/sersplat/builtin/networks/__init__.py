"""What the networks share. Every module here but `history` imports torch, so import them where they are used."""
