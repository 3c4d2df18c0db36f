# BLESS, EVALution, LEDS, Shwartz, WBLESS and HyperLex, by the protocol of Roller et al. 2018.
experiment: hypernymy
taxonomy: ../data/hearst/hearst_counts.txt.gz
benchmarks: ../data/hypernymy
