# A first look at any file of posts, in seconds and with no download: topics, a lexicon and a
# linear model. The model learns from the file's own labels if it has enough, else from VADER's.
name: quick
seed: 0
data:
  path: data/sample.csv
steps:
  - extractor: places
  - extractor: tokens
  - extractor: lda
  - extractor: ngrams
  - labeler: vader
  - classifier: logistic-regression
