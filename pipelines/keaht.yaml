# KEAHT: BERT-base learns TextBlob's labels from each post together with its LDA topic.
# For comparing with the paper; with gold labels it learns those, and TextBlob becomes an input.
name: keaht
seed: 0
data:
  path: data/sample.csv
steps:
  - extractor: places
  - extractor: tokens
    stem: porter
  - extractor: lda
    topics: 6
  - labeler: textblob
  - classifier: keaht
    encoder: google-bert/bert-base-uncased
    epochs: 3
    batch_size: 32
    frozen_layers: 6   # the paper trains all twelve, which takes nearly twice as long
