# Every table and figure of Liang et al. 2017. A list for a one-valued key sweeps it.
experiment: liang
taxonomy: ../data/hearst/hearst_counts.txt.gz
seed: 0
folds: 10
trees: 100
top_k: [1, 2, 3, 5, 8, 11, 15, 19]
top_k_trees: 30
strategy: weighted
min_intermediates: 3
stop_concepts: true
