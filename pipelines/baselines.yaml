# The papers' classical baselines on one split and one set of TF-IDF vectors, ranked in the report.
# They learn from the file's own labels if it has enough, else from VADER's. The last one answers.
name: baselines
seed: 0
data:
  path: data/sample.csv
steps:
  - extractor: places
  - extractor: tokens
  - extractor: ngrams
  - labeler: textblob
  - labeler: vader
  - classifier: naive-bayes
  - classifier: svm
  - classifier: knn
  - classifier: decision-tree
  - classifier: random-forest
  - classifier: extra-trees
  - classifier: adaboost
  - classifier: gradient-boosting
  - classifier: mlp
  - classifier: logistic-regression
