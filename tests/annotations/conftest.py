import pytest


@pytest.fixture
def touch(tmp_path):
    """Makes empty videos, which is enough for them to be found."""

    def make(*names):
        paths = [tmp_path / name for name in names]
        for path in paths:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
        return paths

    return make


@pytest.fixture
def write(tmp_path, touch):
    def make(name, text):
        [path] = touch(name)
        path.write_bytes(text.encode())
        return path

    return make
