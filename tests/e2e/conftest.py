import pytest
from harness import Posse


@pytest.fixture
def posse(tmp_path):
    """The real program, with a working folder and a state folder of its own."""
    program = Posse(tmp_path)
    yield program
    program.end_all()
