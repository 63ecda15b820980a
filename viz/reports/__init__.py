"""Self-contained HTML pages. Each loads on first use; see ``__init__.pyi`` for the names."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
