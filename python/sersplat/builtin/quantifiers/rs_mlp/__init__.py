"""RS-MLP's amounts in the standards' own units: matched filters, a simulator of what they read, and a network."""
