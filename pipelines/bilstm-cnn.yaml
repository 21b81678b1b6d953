# Sentiment by BiLSTM-CNN through India's lockdowns and unlocks of 2020, over time and on the map.
# It learns the file's own labels, else VADER's; the paper's way is --train with Sentiment140.
name: bilstm-cnn
seed: 0
data:
  path: data/sample.csv
steps:
  - extractor: tokens
  - extractor: lda
    topics: 8
  - extractor: places
    country: IN
    # regions: districts.geojson   # your own polygons, in place of cities
  - extractor: static-embeddings   # without this step it learns its own vectors, as in the paper
  - labeler: vader
  - classifier: bilstm-cnn
    epochs: 4
    batch_size: 64
    dropout: 0.2
    schedule: linear
report:
  timezone: Asia/Kolkata
  periods:
    - {name: Lockdown 1, start: 2020-03-25, end: 2020-04-14}
    - {name: Lockdown 2, start: 2020-04-15, end: 2020-05-03}
    - {name: Lockdown 3, start: 2020-05-04, end: 2020-05-17}
    - {name: Lockdown 4, start: 2020-05-18, end: 2020-05-31}
    - {name: Unlock 1, start: 2020-06-01, end: 2020-06-30}
    - {name: Unlock 2, start: 2020-07-01, end: 2020-07-31}
    - {name: Unlock 3, start: 2020-08-01, end: 2020-08-31}
    - {name: Unlock 4, start: 2020-09-01, end: 2020-09-30}
