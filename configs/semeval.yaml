# SemEval-2018 Task 9, subtask 1A. For 2A, set the three files, and a taxonomy extracted from medical text.
experiment: semeval
taxonomy: ../data/hearst/hearst_counts.txt.gz
terms: ../data/semeval2018/1A.english.training.data.txt
gold: ../data/semeval2018/1A.english.training.gold.txt
vocabulary: ../data/semeval2018/1A.english.vocabulary.txt.gz
finder: [freq, default]
# With --set finder=default --set folds=5, each term is answered with the gold of the other folds as labels.
folds: 1
