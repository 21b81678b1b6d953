# What people talk about, and how they feel about each aspect, with no labels: k-means clusters named
# by the Best-Worst Method, opinion phrases combined by Dempster's rule, and a Bi-GRU that learns from them.
name: aspects-bwm
seed: 0
data:
  path: data/sample.csv
steps:
  - extractor: places
  - extractor: tokens
  - extractor: sentence-embeddings
  - extractor: kmeans
  - extractor: tfidf
  - extractor: pmi
  - extractor: jaccard
  - extractor: dice
  - extractor: bwm
  - extractor: opinion-phrases
  - extractor: static-embeddings
  - labeler: semantic-orientation
  - labeler: dempster-shafer
  - classifier: bigru
    labels: dempster-shafer
    hidden: 128
    dropout: 0.5
    batch_size: 50
    learning_rate: 0.01
    weight_decay: 0.001
