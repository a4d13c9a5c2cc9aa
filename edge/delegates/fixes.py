"""What to tell the owner of a Coral, in words that its process and the daemon share."""

CONVERT_FIX = "convert the model again with --edgetpu"
# Debian has no libedgetpu, and Google's own build crashes with any runtime since 2.12.
LIBRARY_FIX = (
    "install libedgetpu1-std from github.com/feranick/libedgetpu/releases, and the tflite-runtime of the same "
    "TensorFlow version from github.com/feranick/TFlite-builds/releases"
)
