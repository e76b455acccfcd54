"""A Wasserstein GAN with gradient penalty, conditioned on composition."""
