import re
from pathlib import Path


def test_the_page_lists_the_mishaps_that_are_tested():
    here = Path(__file__).parent
    sources = "".join(file.read_text(encoding="utf-8") for file in here.glob("test_*.py"))
    tested = re.findall(r'^@pytest.mark.mishap\(\s*"(.*)"', sources, re.MULTILINE)
    page = (here.parents[1] / "docs/mishaps.md").read_text(encoding="utf-8").partition("\n## ")[0]
    listed = [line.split(" | ")[0][2:] for line in page.splitlines() if line.startswith("| ")][1:]
    assert sorted(listed) == sorted(tested)
