# Several emotions a post, by Hd-RNN over pretrained word vectors (one small download). It learns
# from 0/1 columns; to study a file that has none, name a labelled one with --train. If
# that has a sentiment column too, add --set 'train.label=[anger, fear, joy]'.
name: hd-rnn
seed: 0
data:
  path: data/sample.csv
  label: [anger, fear, joy, sadness, optimism, trust]
steps:
  - extractor: places
  - extractor: static-embeddings
  - classifier: hd-rnn
