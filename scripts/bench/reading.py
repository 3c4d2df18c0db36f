"""Time the loading of a table of ids and parents beside a plain one, and of RDF at two sizes."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bench.process import gpu_transit
from gpu_transit.files.write import written

NCBI_ROWS = 2_600_000
RDF_TRIPLES = 250_000, 1_000_000

_NAMESAKES = 500  # one concept in so many has another's name
_SKOS = "http://www.w3.org/2004/02/skos/core#"


def loading(folder: Path, seed: int) -> dict[str, dict]:
    """`check` does little else."""
    tree = random_tree(NCBI_ROWS, seed)
    edges = pa.table({"hyponym": tree["name"], "hypernym": tree["name"].take(tree["parent_id"])})
    files = {}
    for name, table in (("edges", edges), ("ids and parents", tree)):
        files[f"a table of {NCBI_ROWS:,} {name}"] = path = folder / f"{name}.tsv"
        written(table, path)
    for triples in RDF_TRIPLES:
        files[f"{triples:,} triples of SKOS"] = path = folder / f"{triples}.nt"
        with path.open("w") as file:
            for row in random_tree(triples // 2, seed).to_pylist():
                file.write(f'<urn:c:{row["id"]}> <{_SKOS}prefLabel> "{row["name"]}"@en .\n')
                file.write(f"<urn:c:{row['id']}> <{_SKOS}broader> <urn:c:{row['parent_id']}> .\n")
    return {f"`check`, {name}": gpu_transit("check", path, device="cpu", repeats=3) for name, path in files.items()}


def random_tree(size: int, seed: int) -> pa.Table:
    rng = np.random.default_rng(seed)
    ids = np.arange(size)
    numbers = rng.permutation(size)
    numbers[1::_NAMESAKES] = numbers[:-1:_NAMESAKES]
    genera = pa.array(rng.integers(0, size // 20, size)[numbers]).cast(pa.string())
    names = pc.binary_join_element_wise("Genus", genera, " species ", pa.array(numbers).cast(pa.string()), "")
    return pa.table({"id": ids, "name": names, "parent_id": (ids * rng.random(size) ** 3).astype(int) // 8})
