# The Liang experiment, cut down, on the simulated taxonomy that ships in the package.
experiment: liang
taxonomy: bundled
folds: 2
trees: 10
top_k: [3, 19]
top_k_trees: 5
