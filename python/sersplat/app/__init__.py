"""The local app: pages over the Python API, and ordinary files in one folder."""
