"""The bundled plugins. They register, and import, as anyone else's would."""
