# From text to a completed taxonomy. It also writes edges.tsv and new-edges.tsv.
experiment: pipeline
corpus: ../data/text
judged:
