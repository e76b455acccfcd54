"""A network that judges how well each reference matches a spectrum. Its weights are shared by all substances.

Lengths here are in points of the grid, which are 2 cm⁻¹ apart on any real axis.
"""
