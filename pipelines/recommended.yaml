# The best that we have measured for a file with no labels: aspects, the sentiment towards each, time
# and place. A linear model over two encoders learns from three labelers' joint verdict; given
# data.gold, it learns from those labels instead, with the labelers as inputs.
name: recommended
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
  - extractor: sentence-embeddings
    name: clause-embeddings
    encoder: FacebookAI/roberta-base
    clauses: true
  - labeler: vader
  - labeler: textblob
  - labeler: pretrained
    model: distilbert/distilbert-base-uncased-finetuned-sst-2-english
  - labeler: dempster-shafer
    reliability: {vader: 0.9, textblob: 0.3, pretrained: 0.4}
    neutral: 0.4
  - classifier: stack
