"""Gradient flow and other methods for multi-spiked tensor PCA.

`__init__.pyi` lists the public names. They load on first use, so the command is quick to start.
"""

import lazy_loader

__version__ = "0.2.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
