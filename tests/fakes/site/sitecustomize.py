"""With `opencv` in the script, OpenCV opens a camera that gives BGR and queues frames while nobody reads."""

import time

import scenario

_FRAME_SECONDS = 0.01
_QUEUE_FRAMES = 4


class VideoCapture:
    def __init__(self, address=None, backend=None, parameters=()):
        self._opened = address is not None and scenario.run_step("open", address=address) != "busy"
        self._size = [320, 240]
        self._queue = []
        self._began = self._next = time.monotonic()

    def isOpened(self):
        return self._opened

    def set(self, name, value):
        if name in (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT):
            self._size[name - cv2.CAP_PROP_FRAME_WIDTH] = value

    def get(self, name):
        return 1000 * (self._made - self._began) if name == cv2.CAP_PROP_POS_MSEC else 0

    def grab(self):
        if not self._opened or scenario.read_script("unplugged"):
            return False
        while True:
            while self._next + _FRAME_SECONDS <= time.monotonic():
                if len(self._queue) < _QUEUE_FRAMES:
                    self._queue.append(self._next)
                self._next += _FRAME_SECONDS
            if self._queue:
                self._made = self._queue.pop(0)
                return True
            time.sleep(_FRAME_SECONDS / 5)

    def retrieve(self):
        return True, cv2.cvtColor(scenario.draw_scene(self._size, self._made), cv2.COLOR_RGB2BGR)

    def release(self):
        if self._opened:
            scenario.run_step("close")
            while scenario.read_script("close") == "slow":
                time.sleep(_FRAME_SECONDS)
        self._opened = False


if scenario.read_script("opencv"):
    import cv2

    from edge.cameras.drivers import opencv

    cv2.VideoCapture = VideoCapture
    cv2.getBuildInformation = lambda: f"    GStreamer:                   {scenario.read_script('gstreamer', 'NO')}"
    opencv.WARM_UP_SECONDS = 0
