# The bundled coffee model: picked leaves on white, with several labels each.
crop: coffee
credit: "BRACOL, by Krohling, Esgario and Ventura (MIT licence)"
network: mobilenet-v3-small
size: [448, 224]          # the photos' shape, and enough pixels for the smallest spots
epochs: 32
batch: 16
smoothing: 0.02
prune: 0.3
schedule:
  rate: 0.002
augment:                  # one whole leaf fills each photo, so it is hardly moved
  zoom_in: 0.1
  zoom_out: 0.1
  shift: 0.04
  stretch: 0.3
  neighbours: 0
