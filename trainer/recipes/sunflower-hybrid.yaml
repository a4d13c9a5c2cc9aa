# A frozen VGG19 under a small dense head, at 150 px, on filtered photos.
# From "Recognition of Sunflower Diseases Using Hybrid Deep Learning and Its Explainability with AI". Values marked
# "ours" are our choice. The paper also has vgg16, inception-v3, xception, resnet-152-v2, mobilenet-v1,
# mobilenet-v2 and densenet-201. Its baseline, three convolutions of 32 filters, is `network: cnn` with `freeze: 0`
# and `dense: 128`. The widths follow from its counts of trainable weights, which also imply six outputs for its
# four classes. We have one output for each label.
network: vgg19
size: 150
fit: stretch
freeze: 1
dense: 50
dropout: 0.2
epochs: 30                # ours
batch: 32                 # ours
validation: 0.2
weight_decay: 0           # plain Adam
scaled_steps: false
smoothing: 0
balance: 0
schedule:                 # ours
  rate: 3.0e-4
  ramp: 0
  decay: none
prepare:
  blur: 3                 # ours
  denoise: 5              # ours
  gain: 1                 # with a lift of 0, the paper's values, which change nothing
  lift: 0
tune_filters: true
healthy_patches: 0
augment:
  flips: false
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
