"""Exact, fast training targets for scene-text detectors.

The public names are listed in ``__init__.pyi``. Each loads on first use, so that importing the
package, as ``mt-labels --help`` does, pays for neither numba nor zarr.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

__version__ = "0.2.0"
