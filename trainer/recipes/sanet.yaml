# ResNet-50 with kernel and channel attention on every stage, cross-validated.
# From "Using a Resnet50 with a Kernel Attention Mechanism for Rice Disease Diagnosis". Values marked "ours" are
# our choice. The two attentions run side by side, and their outputs are concatenated. The paper does not say how
# the stages are combined: we pool each and concatenate them. Each attention's learnt share, from zero, is ours too.
network: sanet
size: 224                 # ours
fit: stretch
epochs: 30                # ours
batch: 32
folds: 5
dropout: 0.2              # ours
weight_decay: 0           # plain Adam
scaled_steps: false
smoothing: 0
balance: 0
schedule:
  rate: 1.0e-4
  ramp: 0
  decay: none
tune_filters: true
healthy_patches: 0
augment:
  flips: true             # ours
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
