"""A fake picamera2 with a Camera Module 3. It has what leafedge uses, and the real library's pitfalls."""

from concurrent.futures import TimeoutError

import scenario

from edge.cameras.drivers import picamera

# This camera settles after a number of frames, however long a busy machine takes over them.
picamera.MAX_SETTLE_SECONDS = 600
picamera.MAX_AUTOFOCUS_SECONDS = scenario.read_script("autofocus_seconds", 600)

if scenario.read_script("numpy") == 2:
    raise ValueError("numpy.dtype size changed, may indicate binary incompatibility")

_CHANNEL_ORDER = {"BGR888": [0, 1, 2], "RGB888": [2, 1, 0]}
_SENSOR_MODES = [
    {"size": (1536, 864), "bit_depth": 10, "crop_limits": (768, 432, 3072, 1728)},
    {"size": (2304, 1296), "bit_depth": 10, "crop_limits": (0, 0, 4608, 2592)},
    {"size": (4608, 2592), "bit_depth": 10, "crop_limits": (0, 0, 4608, 2592)},
]
_MANUAL, _AUTO, _CONTINUOUS = 0, 1, 2
_IDLE, _SCANNING, _FOCUSED = 0, 1, 2
_CONTROL_DELAY_FRAMES = 2
_MAX_SLEW_DIOPTRES = 2.0
_SQUELCH_DIOPTRES = 0.02


class _Lens:
    """Moves as libcamera's autofocus moves it. The script's `subject` is where the leaves are sharp, in dioptres."""

    def __init__(self, controls):
        self._mode = controls.get("AfMode", _MANUAL)
        self._manual_position = controls.get("LensPosition", 1.0)
        self._position = 1.0
        self._state = _IDLE
        self.frames_until_trigger = None

    def advance(self):
        """Move for one frame, and return that frame's metadata."""
        if self.frames_until_trigger is not None:
            self.frames_until_trigger -= 1
            if self.frames_until_trigger < 0:
                self.frames_until_trigger = None
                self._state = _SCANNING if self._mode == _AUTO else self._state
        elif self._mode == _MANUAL:
            self._move(self._manual_position - self._position)
        elif self._mode == _CONTINUOUS or self._state == _SCANNING:
            step = (scenario.read_script("subject", 4.0) - self._position) / 2
            self._move(step)
            # Continuous mode says "focused" for any step within the slew limit, however far there is still to go.
            limit = _MAX_SLEW_DIOPTRES if self._mode == _CONTINUOUS else _SQUELCH_DIOPTRES
            self._state = _FOCUSED if abs(step) <= limit and not scenario.read_script("hunting") else _SCANNING
        return {"AfState": self._state, "LensPosition": self._position}

    def _move(self, step):
        self._position += min(max(step, -_MAX_SLEW_DIOPTRES), _MAX_SLEW_DIOPTRES)


def _pick_mode(size):
    """Return the mode nearest to a size. As in picamera2, one that is too small costs eight times as much."""

    def cost(mode):
        return sum(max(2 * (wanted - has), (has - wanted) / 4) for wanted, has in zip(size, mode["size"], strict=True))

    return min(_SENSOR_MODES, key=cost)


class Picamera2:
    sensor_resolution = (4608, 2592)
    sensor_modes = _SENSOR_MODES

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
        motor = {"AfMode": (0, 2, 0), "AfRange": (0, 2, 0), "AfTrigger": (0, 1, 0), "LensPosition": (0.0, 15.0, 1.0)}
        self.camera_controls = {} if scenario.read_script("fixed_lens") else motor
        self._frames = 0
        self._job_queued = False
        self._last = None

    def create_still_configuration(self, main, buffer_count=1, queue=True, controls=None, sensor=None):
        return {
            "main": main,
            "buffer_count": buffer_count,
            "queue": queue,
            "controls": controls or {},
            "sensor": sensor or {},
        }

    def configure(self, config):
        if not isinstance(config["main"]["size"], tuple) or set(config["controls"]) - set(self.camera_controls):
            raise RuntimeError("bad configuration")
        mode = _pick_mode(config["sensor"].get("output_size", config["main"]["size"]))
        scenario.run_step("configure", mode=mode, **config)
        self._lens = _Lens(config["controls"])
        self._config = config
        self.free_buffers = config["buffer_count"]

    def set_controls(self, controls):
        if set(controls) - set(self.camera_controls):
            raise RuntimeError("Control is not advertised by libcamera")
        if controls.get("AfTrigger") == 0:
            self._lens.frames_until_trigger = _CONTROL_DELAY_FRAMES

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
        if "AfMode" in self.camera_controls:
            metadata |= self._lens.advance()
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
