import json

import PIL.Image
import pytest


@pytest.fixture
def tree(tmp_path):
    """Makes files from {path: content}. A (width, height[, orientation]) tuple makes a photo."""

    def make(files, folder="set"):
        for name, content in files.items():
            path = tmp_path / folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, tuple):
                exif = PIL.Image.Exif()
                exif.update({0x0112: content[2]} if len(content) > 2 else {})
                PIL.Image.new("RGB", content[:2], "grey").save(path, exif=exif)
            elif isinstance(content, bytes):
                path.write_bytes(content)
            else:
                text = content if isinstance(content, str) else json.dumps(content, indent=1)
                path.write_bytes(text.encode())
        return tmp_path / folder

    return make
