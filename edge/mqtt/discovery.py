"""The message from which Home Assistant builds a device's entities."""

from typing import Any, get_args

import msgspec

from edge import __version__
from edge.mqtt.crop_state import State
from edge.mqtt.messages import Event
from edge.mqtt.topics import discovery_id, topic
from edge.vision.diagnosis import Status

_PROBLEM = "value_json.camera.error or value_json.faults or value_json.refused or value_json.blind"
_DIAGNOSTIC = {"entity_category": "diagnostic"}


def discovery(device: str, name: str | None) -> bytes:
    """A state may hold 255 characters, so each entity picks one field, and lists of labels are cut short."""

    def sensor(title: str, kind: str, field: str | None = None, **more: Any) -> dict[str, Any]:
        template = {"value_template": f"{{{{ {field} }}}}"} if field else {}
        return {"platform": "sensor", "name": title, "state_topic": topic(device, kind)} | template | more

    def choice(options: Any) -> dict[str, Any]:
        return {"device_class": "enum", "options": list(get_args(options))}

    components = {
        "state": sensor("Crop", "state", "'None' if value == 'unknown' else value", icon="mdi:sprout", **choice(State)),
        "summary": sensor("Summary", "summary", icon="mdi:text"),
        "disease": sensor(
            "Disease", "health", "(value_json.diseases | join(', ') | replace('_', ' '))[:255] or 'none'"
        ),
        "status": sensor("Last picture", "diagnosis", "value_json.status", **choice(Status)),
        "confidence": sensor("Confidence", "diagnosis", "(100 * value_json.confidence) | int", unit_of_measurement="%"),
        "picture": {"platform": "image", "name": "Picture", "image_topic": topic(device, "image")},
        "alert": sensor("Alert", "alert", platform="event", event_types=list(get_args(Event))),
        "capture": {"platform": "button", "name": "Check now", "command_topic": topic(device, "command", "capture")},
        "health": sensor(
            "Health",
            "health",
            f"'ON' if {_PROBLEM} else 'OFF'",
            platform="binary_sensor",
            device_class="problem",
            json_attributes_topic=topic(device, "health"),
            json_attributes_template="{{ dict(value_json.faults, camera=value_json.camera.error) | tojson }}",
            **_DIAGNOSTIC,
        ),
        "queue": sensor("Waiting messages", "health", "value_json.queue", **_DIAGNOSTIC),
        "temperature": sensor(
            "Board temperature",
            "health",
            "value_json.temperature",
            device_class="temperature",
            unit_of_measurement="°C",
            **_DIAGNOSTIC,
        ),
    }
    identifier = discovery_id(device)
    return msgspec.json.encode(
        {
            "device": {
                "identifiers": [identifier],
                "name": name or device,
                "model": "leafedge",
                "sw_version": __version__,
            },
            "origin": {"name": "leafedge", "sw_version": __version__},
            "availability_topic": topic(device, "availability"),
            "components": {key: one | {"unique_id": f"{identifier}_{key}"} for key, one in components.items()},
        }
    )
