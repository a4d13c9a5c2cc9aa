# The bundled black gram model: field and picked leaves, with one label each.
crop: blackgram
credit: "Blackgram Plant Leaf Disease Dataset, by Talasila and others (Mendeley Data zfcv9fmrgv, CC BY 4.0)"
network: mobilenet-v3-small
size: 224
epochs: 40
prune: 0.3
