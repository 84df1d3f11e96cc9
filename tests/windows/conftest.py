import shutil

import pytest
from wine import Wine


@pytest.fixture(scope="session")
def wine(tmp_path_factory):
    windows = Wine(tmp_path_factory.mktemp("wine"))
    try:
        windows.start()
        yield windows
    finally:
        windows.stop()
        shutil.rmtree(windows.prefix, ignore_errors=True)
