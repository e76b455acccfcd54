"""RS-MLP (Wu and colleagues): convolution, attention and an MLP-Mixer that match a spectrum to references."""
