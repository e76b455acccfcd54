"""The blocks of RS-MLP."""

from torch import Tensor, nn

from sersplat.builtin.networks.layers import perceptron


class Residual(nn.Module):
    """A pre-activation residual block with layer normalisation, on (N, channels, L)."""

    def __init__(self, channels: int, kernel: int) -> None:
        super().__init__()
        self.layers = nn.Sequential()
        for _ in range(2):
            convolution = nn.Conv1d(channels, channels, kernel, padding=kernel // 2)
            self.layers.extend([nn.GroupNorm(1, channels), nn.ReLU(), convolution])

    def forward(self, x: Tensor) -> Tensor:
        return x + self.layers(x)


class Mixer(nn.Module):
    """One MLP-Mixer block on (N, tokens, channels): across the tokens, then across the channels."""

    def __init__(self, tokens: int, channels: int) -> None:
        super().__init__()
        self.token_norm, self.channel_norm = nn.LayerNorm(channels), nn.LayerNorm(channels)
        self.tokens, self.channels = perceptron(tokens, channels, tokens), perceptron(channels, 2 * channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        x = x + self.tokens(self.token_norm(x).mT).mT
        return x + self.channels(self.channel_norm(x))
