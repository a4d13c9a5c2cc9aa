"""A fake picamera2 with a Camera Module 3. It has what leafedge uses, and the real library's pitfalls."""

from concurrent.futures import TimeoutError

import scenario

from edge.cameras.drivers import picamera

# This camera settles after a number of frames, however long a busy machine takes over them.
picamera.MAX_SETTLE_SECONDS = 600

if scenario.read_script("numpy") == 2:
    raise ValueError("numpy.dtype size changed, may indicate binary incompatibility")

_CHANNEL_ORDER = {"BGR888": [0, 1, 2], "RGB888": [2, 1, 0]}


class Picamera2:
    sensor_resolution = (4608, 2592)

    @staticmethod
    def load_tuning_file(name):
        if name != "imx708_noir.json":
            raise RuntimeError("Tuning file not found")
        return {"file": name}

    def __init__(self, camera_num=0, tuning=None):
        behaviour = scenario.run_step("open", tuning=tuning)
        if behaviour == "absent" or camera_num:
            raise IndexError("list index out of range")
        if behaviour == "busy":
            raise RuntimeError("Camera __init__ sequence did not complete.") from OSError("Device or resource busy")
        motor = {"AfMode": (0, 2, 0), "AfRange": (0, 2, 0), "LensPosition": (0.0, 15.0, 1.0)}
        self.camera_controls = {} if scenario.read_script("fixed_lens") else motor
        self._frames = 0
        self._job_queued = False
        self._last = None

    def create_still_configuration(self, main, buffer_count=1, queue=True, controls=None):
        return {"main": main, "buffer_count": buffer_count, "queue": queue, "controls": controls or {}}

    def configure(self, config):
        if not isinstance(config["main"]["size"], tuple) or set(config["controls"]) - set(self.camera_controls):
            raise RuntimeError("bad configuration")
        scenario.run_step("configure", **config)
        self._config = config
        self.free_buffers = config["buffer_count"]

    def start(self):
        self._last = scenario.wait_for_frame()

    def capture_request(self, wait=None, flush=None):
        if scenario.run_step("capture") == "timeout" or not self.free_buffers:
            self._job_queued = True
            raise TimeoutError
        queued = self._last
        self._last = scenario.wait_for_frame()
        self._frames += 1
        self.free_buffers -= 1
        metadata = {"AeState": 1 if self._frames < 3 else 2}
        if self._config["controls"].get("AfMode") == 2:
            metadata["AfState"] = 1 if self._frames < 5 else 2
        made = queued if self._config["queue"] and not flush else self._last
        return _Request(self, self._config["main"], made, metadata)

    def cancel_all_and_flush(self):
        self._job_queued = False

    def close(self):
        scenario.run_step("close", blocked=self._job_queued)


class _Request:
    def __init__(self, camera, stream, made, metadata):
        self._camera = camera
        self._stream = stream
        self._made = made
        self._metadata = metadata

    def get_metadata(self):
        return self._metadata

    def make_array(self, name):
        scenario.run_step("array", **self._metadata)
        return scenario.draw_scene(self._stream["size"], self._made).take(
            _CHANNEL_ORDER[self._stream["format"]], axis=2
        )

    def release(self):
        self._camera.free_buffers += 1
