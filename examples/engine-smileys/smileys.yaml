# engine run smileys.yaml --data posts.csv
steps:
  - labeler: vader
  - labeler: smileys
    frowns: [":(", "😞", "😡"]
