"""What the networks share. Nearly every module here imports torch, so import them where they are used."""

from importlib.util import find_spec

from sersplat.plugin import UsageError

if not find_spec("torch"):
    raise UsageError("the networks need torch, which is not installed: `pip install torch`, or use the default model")
