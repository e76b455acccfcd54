"""The blocks of RS-MLP, of which the WGAN-GP generator shares two."""

from itertools import pairwise

from torch import Tensor, nn


def perceptron(*widths: int) -> nn.Sequential:
    layers = [layer for pair in pairwise(widths) for layer in (nn.Linear(*pair), nn.GELU())]
    return nn.Sequential(*layers[:-1])


def silence(layer: nn.Module) -> None:
    """Start a last layer at zero, so that a correction starts as none."""
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)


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


class Attention(nn.Module):
    """Multi-head attention that also gives its weights, (N, heads, queries, keys)."""

    def __init__(self, channels: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key, self.value, self.out = (nn.Linear(channels, channels) for _ in range(4))

    def forward(self, queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor | None = None) -> tuple[Tensor, ...]:
        queries, keys, values = (
            x.unflatten(2, (self.heads, -1)).transpose(1, 2)
            for x in (self.query(queries), self.key(keys), self.value(values))
        )
        scores = queries * queries.shape[-1] ** -0.5 @ keys.mT
        weights = (scores if bias is None else scores + bias).softmax(dim=-1)
        return self.out((weights @ values).transpose(1, 2).flatten(2)), weights


class Mixer(nn.Module):
    """One MLP-Mixer block on (N, tokens, channels): across the tokens, then across the channels."""

    def __init__(self, tokens: int, channels: int) -> None:
        super().__init__()
        self.token_norm, self.channel_norm = nn.LayerNorm(channels), nn.LayerNorm(channels)
        self.tokens, self.channels = perceptron(tokens, channels, tokens), perceptron(channels, 2 * channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        x = x + self.tokens(self.token_norm(x).mT).mT
        return x + self.channels(self.channel_norm(x))
