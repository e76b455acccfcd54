from sersplat.data.spectra import Floats

def convolve(
    x: Floats, skip: Floats | None, weights: Floats, bias: Floats, geometry: tuple[int, int, int], relu: bool
) -> Floats:
    """`conv1d(x, weights, bias, *geometry) + skip`, then the ReLU. All arrays are C-contiguous float32."""

def attend(queries: Floats, keys: Floats, values: Floats, bias: Floats | None, heads: int) -> Floats:
    """Scaled dot-product attention on (N, tokens, channels). `bias` is (queries, keys)."""

def dense(x: Floats, weights: Floats, bias: Floats) -> Floats:
    """`x @ weights.T + bias` for (N, inputs)."""
