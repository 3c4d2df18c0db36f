# Figures 3 to 5 of Ritter et al. 2009. The first run draws phrases and writes to-judge.tsv.
# Fill in its label column, and name it as `answers` for the second.
experiment: ritter
corpus: ../data/text
answers:
phrases: 200
k: 5
precision: 0.9
