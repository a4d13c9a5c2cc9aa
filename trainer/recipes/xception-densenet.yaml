# Xception and DenseNet-121 at 512 px, with their scores averaged.
# From "Influence of Xception and DenseNet121 Architectures for Plant Disease Detection". Values marked "ours" are
# our choice. Their features differ in width, so it is the two heads' scores that are averaged, and the pair is
# trained as one. The paper ramps for 15 epochs and holds for 3, yet trains for 10: 30 leave room for both.
network: xception+densenet-121
size: 512
fit: stretch
epochs: 30                # ours
batch: 8
validation: 0.05
dropout: 0
weight_decay: 0           # plain Adam
scaled_steps: false
smoothing: 0
balance: 0
schedule:
  start: 1.0e-5
  rate: 1.0e-4            # ours
  ramp: 0.5
  hold: 0.1
  decay: exponential
  floor: 1.0e-5
tune_filters: true
healthy_patches: 0
augment:
  flips: true
  rotation: 180
  zoom_in: 0.15
  zoom_out: 0.15
  shift: 0.15
  stretch: 0
  far: 0
  backgrounds: 0
  neighbours: 0
  exposure: 0
  white_balance: 0
  contrast: 0
  shadow: 0
  haze: 0
  dusk: 0
  blur: 0
  sharpen: 0
  noise: 0
  jpeg: 0
  distractors: 0
  outliers: 0
