# EfficientNet-B0 at 224 px, frozen at first, for photos with several diseases.
# From "Advancing Multi-Label Tomato Leaf Disease Identification Using Vision Transformer and EfficientNet with
# Explainable AI Techniques". Values marked "ours" are our choice. `folds: 5` adds its cross-validation.
# This differs from the paper in giving each label its own threshold, which the paper names as future work.
network: efficientnet-b0  # the paper also has efficientnet-b7 and resnet-50
size: 224
fit: stretch
dropout: 0.6
freeze: 0.05              # ours
weight_decay: 0           # plain Adam
scaled_steps: false
smoothing: 0
balance: 0
epochs: 100               # a ceiling, as the run stops when it no longer improves
stop_after: 10
batch: 32
validation: 0.2
schedule:
  rate: 5.0e-4            # ours
  ramp: 0
  decay: plateau
  patience: 5
  floor: 1.0e-6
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
  shadow: 0
  haze: 0
  dusk: 0
  blur: 0
  sharpen: 0
  noise: 0
  jpeg: 0
  distractors: 0
  outliers: 0
