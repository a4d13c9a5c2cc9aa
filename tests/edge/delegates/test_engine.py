from contextlib import ExitStack, closing
from dataclasses import replace

import numpy as np
import pytest

from edge.cameras.drawing import draw_leaf
from edge.delegates import coral, open_engine
from edge.delegates.coral_check import draw_test_pictures, find_disagreement
from edge.delegates.coral_process import CoralError, find_output
from edge.errors import ModelError
from edge.vision import runtime
from edge.vision.diagnoser import Diagnoser
from edge.vision.model_file import load_model
from tests.broker import wait_until
from tests.fakes.hardware import FakeHardware

PLAIN = load_model("simulated")
COMPILED = replace(PLAIN, edgetpu=PLAIN.network)
LEAF = draw_leaf(np.random.default_rng(0), ("bean_rust",)).pixels
EXPECTED = Diagnoser(PLAIN).infer(LEAF)


@pytest.fixture
def hardware(tmp_path, monkeypatch):
    monkeypatch.setattr(coral, "SYSTEM_ROOT", tmp_path)
    # Only a test of a hang lets a time-out expire, however busy the machine is.
    monkeypatch.setattr(coral, "LOAD_TIMEOUT_SECONDS", 600)
    monkeypatch.setattr(coral, "RUN_TIMEOUT_SECONDS", 600)
    return FakeHardware(tmp_path, monkeypatch)


@pytest.fixture
def open_on_fakes(hardware):
    with ExitStack() as engines:
        yield lambda *arguments: engines.enter_context(closing(open_engine(*arguments)))


def plug_in(root, ids):
    device = root / "sys/bus/usb/devices/2-1"
    device.mkdir(parents=True)
    for name, value in zip(("idVendor", "idProduct"), ids.split(":"), strict=True):
        (device / name).write_text(value + "\n")


def assert_answers(engine):
    np.testing.assert_equal(engine.diagnoser.infer(LEAF), EXPECTED)


@pytest.mark.parametrize(
    ("model", "delegate", "ids"),
    [(PLAIN, "auto", "1a6e:089a"), (COMPILED, "auto", "18d1:4ee7"), (COMPILED, "cpu", "1a6e:089a")],
)
def test_cpu_device_starts_no_process(open_on_fakes, tmp_path, monkeypatch, model, delegate, ids):
    plug_in(tmp_path, ids)
    monkeypatch.setattr(coral, "ChildProcess", pytest.fail)
    engine = open_on_fakes(model, delegate)
    assert_answers(engine)
    assert (engine.kernels, engine.fault) == ("xnnpack", None)


def test_pcie_coral_is_noticed(hardware, tmp_path):
    (tmp_path / "dev").mkdir()
    assert not coral.is_coral_attached()
    (tmp_path / "dev/apex_0").touch()
    assert coral.is_coral_attached()


def test_coral_is_given_the_strictness(open_on_fakes):
    engine = open_on_fakes(COMPILED, "edgetpu", 1, "strict")
    assert (engine.kernels, engine.diagnoser.model.strictness) == ("edgetpu", "strict")


def test_auto_takes_a_coral_and_close_releases_it(hardware, open_on_fakes, tmp_path):
    plug_in(tmp_path, "18d1:9302")
    engine = open_on_fakes(COMPILED, "auto")
    assert_answers(engine)
    assert (engine.kernels, engine.fault, len(hardware.events("invoke"))) == ("edgetpu", None, 5)
    engine.close()
    assert_answers(engine)
    assert engine.kernels == "xnnpack"
    assert wait_until(lambda: not hardware.running())


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ({"open": "segfault"}, "crashed while loading the model (Segmentation fault), so the CPU runs the model; inst"),
        ({"open": "no library"}, "is missing, so the CPU runs the model; install libedgetpu1-std from github.com/"),
        ({"outputs": "all shifted"}, "output differs from the CPU's, so the CPU runs the model"),
        ({"open": "absent"}, "no Coral can be opened"),
        ({"invoke": "error"}, "Unsupported data type"),
        ({"open": "hang"}, "did not load the model"),
    ],
)
def test_coral_that_does_not_load_means_the_cpu(hardware, open_on_fakes, monkeypatch, script, words):
    if "hang" in script.values():
        monkeypatch.setattr(coral, "LOAD_TIMEOUT_SECONDS", 0.3)
    hardware.set(**script)
    engine = open_on_fakes(COMPILED, "edgetpu")
    assert engine.kernels == "xnnpack"
    assert_answers(engine)
    assert words in engine.fault
    assert "\n" not in engine.fault


@pytest.mark.parametrize(("behaviour", "words"), [("segfault", "crashed (Segmentation fault)"), ("hang", "no answer")])
def test_cpu_answers_the_picture_that_the_coral_drops_until_it_is_back(
    hardware, open_on_fakes, monkeypatch, behaviour, words
):
    monkeypatch.setattr(coral, "FIRST_RETRY_SECONDS", 0)
    engine = open_on_fakes(COMPILED, "edgetpu")
    for _ in range(2):
        engine.diagnoser.infer(LEAF[::-1])
    hardware.set(invoke=behaviour)
    with monkeypatch.context() as short_timeout:
        if behaviour == "hang":
            short_timeout.setattr(coral, "RUN_TIMEOUT_SECONDS", 0.1)
        assert_answers(engine)
    assert engine.kernels == "xnnpack"
    assert words in engine.fault
    hardware.set()
    wait_until(lambda: assert_answers(engine) or engine.kernels == "edgetpu")
    assert (engine.fault, len(hardware.running())) == (None, 1)


def test_coral_that_goes_wrong_after_loading_is_caught_on_a_real_picture(hardware, open_on_fakes):
    engine = open_on_fakes(COMPILED, "edgetpu")
    hardware.set(outputs="scores shifted")
    assert_answers(engine)
    assert engine.kernels == "xnnpack"
    assert "`logits` output differs" in engine.fault


def test_rounding_of_other_kernels_is_no_disagreement():
    first, second = (runtime.Runtime(PLAIN.network, xnnpack=xnnpack) for xnnpack in (True, False))
    steps = {name: detail["quantization"][0] for name, detail in first.output_details.items()}
    for picture in draw_test_pictures(first.input_size):
        first.input()[:] = second.input()[:] = picture
        assert find_disagreement(second.run(), first.run(), steps) is None


def test_asking_for_a_coral_with_a_plain_model_says_so(open_on_fakes):
    assert "convert it again with --edgetpu" in open_on_fakes(PLAIN, "edgetpu").fault


@pytest.mark.parametrize("refuses", [True, False])
def test_built_in_kernels_run_when_xnnpack_refuses_or_is_not_there(monkeypatch, refuses):
    real, without = runtime.Interpreter, runtime.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES

    def interpreter(experimental_op_resolver_type, **options):
        if refuses and experimental_op_resolver_type != without:
            raise RuntimeError("failed to create XNNPACK runtime")
        return real(experimental_op_resolver_type=without, **options)

    monkeypatch.setattr(runtime, "Interpreter", interpreter)
    engine = open_engine(PLAIN)
    assert (engine.kernels, "XNNPACK refused" in str(engine.fault)) == ("builtin", refuses)
    assert engine.diagnoser.diagnose(LEAF).labels == ["bean_rust"]


@pytest.mark.parametrize("change", ["removed", "returns other fields"])
def test_engine_works_when_a_private_method_of_litert_changes(monkeypatch, change):
    if change == "removed":
        monkeypatch.delattr(runtime.Interpreter, "_get_ops_details")
    else:
        monkeypatch.setattr(runtime.Interpreter, "_get_ops_details", lambda _: [{}])
    engine = open_engine(PLAIN)
    assert_answers(engine)
    assert (engine.kernels, engine.fault) == ("xnnpack", None)


def test_bad_network_is_an_error_before_any_process_starts(monkeypatch):
    monkeypatch.setattr(coral, "ChildProcess", pytest.fail)
    with pytest.raises(ModelError, match="cannot load the network"):
        open_engine(replace(COMPILED, network=PLAIN.network[:1000]), "edgetpu")


def test_outputs_of_one_shape_are_told_apart_by_name_or_else_by_scale():
    first, second = ({"name": name, "shape": np.array([1, 3]), "quantization": (len(name), 0)} for name in ("a", "bb"))
    wanted = {"tensor": "bb", "shape": [1, 3], "quantization": [1, 0]}
    assert find_output(wanted, [first, second]) is second
    assert find_output(wanted | {"tensor": "renamed"}, [second, first]) is first
    with pytest.raises(CoralError, match="no output like renamed"):
        find_output(wanted | {"tensor": "renamed"}, [first, first])
