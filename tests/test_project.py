"""The docs and the layout keep to the code."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
LAYERS = """
    files batch compute lexicon taxonomy models transitivity confidence discovery methods questions api finders
    experiments cli
""".split()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_examples_run(page):
    text = page.read_text()
    assert [link for link in re.findall(r"\]\((?!http)([^)#]+)", text) if not (page.parent / link).exists()] == []
    for example in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(example, {})


def test_imports_run_one_way():
    for rank, layer in enumerate(LAYERS):
        for path in (ROOT / "gpu_transit" / layer).glob("*.py"):
            assert not set(re.findall(r"from gpu_transit\.(\w+)", path.read_text())) & set(LAYERS[rank + 1 :]), path
