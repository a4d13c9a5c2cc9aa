# For Plant Pathology 2021: orchard photos, with several labels each.
# Its photos have no open licence, so no model trained on them is bundled.
crop: apple
credit: "Plant Pathology 2021, by Thapa and others at Cornell University (competition data)"
network: mobilenet-v3-small
size: [256, 192]          # about the photos' shape
epochs: 16
batch: 32
tune_filters: true
smoothing: 0.02
balance: 0
dropout: 0.1
schedule:
  rate: 0.0025
  ramp: 0.05
augment:                  # mild: lesions are small, and a small network does not overfit 13,000 photos
  rotation: 15
  zoom_in: 0.2
  zoom_out: 0
  stretch: 0.2
  far: 0.15
  neighbours: 0
  exposure: 0.4
  white_balance: 0.06
  contrast: 0.1
  shadow: 0.1
  haze: 0.08
  dusk: 0.08
  blur: 0
  noise: 0.03
  jpeg: 0.03
  outliers: 0.1
prune: 0.25
