import os
from pathlib import Path

import pytest

# The suite runs one process per core, so each keeps its numerical libraries to one thread.
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def shared():
    """The folder of measured data, which is not part of the project."""
    folder = Path(os.environ.get("SERSPLAT_SHARED", Path(__file__).parents[2] / "shared"))
    if not (folder / "data").is_dir():
        reason = f"no measured data in {folder}: set SERSPLAT_SHARED"
        (pytest.fail if os.environ.get("SERSPLAT_REQUIRE_SHARED") else pytest.skip)(reason)
    return folder.resolve()


@pytest.fixture(autouse=True, scope="session")
def _own_cache(tmp_path_factory):
    os.environ["SERSPLAT_CACHE"] = str(tmp_path_factory.mktemp("cache"))
