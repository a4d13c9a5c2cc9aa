# SE-DenseNet-121 at 512 px, as in AgriX-SENet.
# From "AgriX-SENet: Squeeze-and-Excitation-based deep learning framework for explainable plant disease
# detection in sustainable agriculture". Values marked "ours" are not given there. The paper does not say where
# its gates go: ours follow each dense block, and start almost open.
# This differs from the paper in one step. The paper runs Canny's edge detector, but does not say how the edge map
# reaches the network. That step is off here, because a model with filters cannot be converted for a device.
network: se-densenet-121
size: 512
fit: stretch
epochs: 50
batch: 16                 # ours
seed: 2020
validation: 0.15
dropout: 0
weight_decay: 0           # plain Adam
scaled_steps: false
smoothing: 0
balance: 0
schedule:                 # its shape is the paper's, its numbers ours
  rate: 1.0e-4
  start: 1.0e-5
  ramp: 0.1
  hold: 0.1
  decay: exponential
  floor: 1.0e-5
prepare:
  edges: false            # differs from the paper; true draws Canny's edges over each photo
tune_filters: true
healthy_patches: 0
augment:
  flips: true
  rotation: 0
  zoom_in: 0
  zoom_out: 0
  shift: 0
  stretch: 0
  far: 0
  backgrounds: 0
  neighbours: 0
  exposure: 0
  white_balance: 0
  contrast: 0
  blur: 0.25              # ours
  sharpen: 0.25           # the paper's convolution filter; how often is ours
  noise: 0
  jpeg: 0
  shadow: 0
  haze: 0
  dusk: 0
  distractors: 0
  outliers: 0
