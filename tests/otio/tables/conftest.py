import pytest

import otio


@pytest.fixture
def read_content(tmp_path):
    """A function that saves text or bytes to a file, and reads it with `otio.read`."""

    def read_content(content, **options):
        path = tmp_path / "file"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return otio.read(path, **options)

    return read_content
