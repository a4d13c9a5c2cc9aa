# For Plant Pathology 2021: orchard photos, with several labels each.
# Its photos have no open licence, so no model trained on them is bundled.
crop: apple
credit: "Plant Pathology 2021, by Thapa and others at Cornell University (competition data)"
network: mobilenet-v3-small
size: [224, 160]          # about the photos' shape
epochs: 12
smoothing: 0.02
balance: 0.25
schedule:
  rate: 0.002
augment:                  # lesions are small, and blur or zooming out loses them
  zoom_out: 0.1
  stretch: 0.3
  neighbours: 0.1
  blur: 0.05
