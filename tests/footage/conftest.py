import pytest

from cpde_video.features.encoder import FrameEncoder


@pytest.fixture
def embedded_blocks(monkeypatch):
    """Has an item for each clip or block that goes through a backbone."""
    blocks, encode = [], FrameEncoder.__call__
    monkeypatch.setattr(FrameEncoder, "__call__", lambda self, clips: blocks.extend(clips) or encode(self, clips))
    return blocks
