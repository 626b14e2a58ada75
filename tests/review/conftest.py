import pytest
from helpers import OLLAMA
from helpers.turns import talk


@pytest.fixture
def idle(ws):
    """A few turns in which only one topic was used."""
    talk(ws, *[OLLAMA] * 4)
    return ws
