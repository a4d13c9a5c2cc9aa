# The bundled coffee model: picked leaves on white, with several labels each.
# It then goes on at a larger size, as docs/models.md shows.
crop: coffee
credit: "BRACOL, by Krohling, Esgario and Ventura (MIT licence)"
network: mobilenet-v3-small
size: [384, 256]          # between the photos' shape and a phone's, with enough pixels for small spots
epochs: 26
smoothing: 0.02
tune_filters: true
healthy_patches: 0        # half of each photo is white paper
prune: 0.3
schedule:
  rate: 0.0015
augment:                  # one whole leaf fills each photo, so it is hardly shifted
  zoom_in: 0.1
  zoom_out: 0.1
  shift: 0.04
  far: 0.3
  neighbours: 0
  distractors: 0
  outliers: 0.1
