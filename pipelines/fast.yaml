# For millions of posts: a transformer labels a sample, and a small recurrent student learns its
# probabilities and scores the rest.
name: fast
seed: 0
data:
  path: data/sample.csv
split:
  sample: 100000   # distinct posts for the teacher to label
steps:
  - extractor: places
  - extractor: static-embeddings
  - labeler: pretrained
    only_teaches: true
    # Tuned on tweets, and likely better: cardiffnlp/twitter-roberta-base-sentiment-latest
    model: distilbert/distilbert-base-uncased-finetuned-sst-2-english
  - classifier: bigru
    labels: pretrained
