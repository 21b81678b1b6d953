# A GRU over Word2Vec and weighted VADER scores, with the weights and its size tuned by FF-MVO.
# It learns the file's own labels, else TextBlob's: VADER's are already among its inputs.
name: ff-mvo-rnn
seed: 0
data:
  path: data/sample.csv
steps:
  - extractor: places
  - extractor: tokens
    stem: porter
  - extractor: lda
  - extractor: word2vec
    dimensions: 32
    epochs: 20
  - extractor: weighted-polarity
  - labeler: textblob
  - classifier: gru
    hidden: 20
    epochs: 8
    learning_rate: 0.01
    dropout: 0.1
  - optimizer: ff-mvo
    population: 10
    iterations: 25
    metric: accuracy
    tune:
      weighted-polarity.positive: {low: 0, high: 1}
      weighted-polarity.negative: {low: 0, high: 1}
      weighted-polarity.neutral: {low: 0, high: 1}
      gru.hidden: {low: 5, high: 35}
