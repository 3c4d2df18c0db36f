# The default method against the paper's, with calibration, an ablation and the effect of labels.
experiment: trust
taxonomy: ../data/hearst/hearst_counts.txt.gz
judged: ../data/judged/pairs.tsv
precision: 0.9
label_counts: [100, 300, 1000]
judge:
