"""The discovery message, from which Home Assistant builds a device's entities."""

from typing import Any, get_args

import msgspec

from edge import __version__
from edge.mqtt.crop_state import State
from edge.mqtt.messages import AlertType
from edge.mqtt.topics import discovery_id, topic
from edge.vision.diagnosis import Status

MAX_STATE_CHARACTERS = 255
"""The most that Home Assistant holds as an entity's state."""
EXPIRY_HEARTBEATS = 5
"""After this many are missed, the entities that read `health` become unavailable, even if the broker lost the will."""

# Jinja expressions, which Home Assistant evaluates on each payload.
_STATE = "'None' if value_json.state == 'unknown' else value_json.state"
_DISEASES = f"(value_json.diseases | join(', ') | replace('_', ' '))[:{MAX_STATE_CHARACTERS}] or 'none'"
_HAS_PROBLEM = "value_json.camera.error or value_json.faults or value_json.refused or value_json.blind"


def encode_discovery(device: str, name: str | None, stale_after: float, heartbeat: float) -> bytes:
    """Return the payload of a device's discovery topic.

    `name` is what Home Assistant calls the device. The entities of the last picture expire after `stale_after` seconds.
    `heartbeat` is the most seconds between two health messages.
    """
    identifier = discovery_id(device)
    entities = _describe_entities(device, stale_after, heartbeat)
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
            "components": {key: entity | {"unique_id": f"{identifier}_{key}"} for key, entity in entities.items()},
        }
    )


def _describe_entities(device: str, stale_after: float, heartbeat: float) -> dict[str, dict[str, Any]]:
    """A whole JSON message is too long for a state, so each entity picks one field of it.

    The crop's state is read from `health` too. Its own topic is published only when it changes, so it cannot expire.
    """
    expiry_seconds = {"health": EXPIRY_HEARTBEATS * heartbeat, "diagnosis": stale_after}

    def sensor(name: str, kind: str, expression: str | None = None, **options: Any) -> dict[str, Any]:
        entity: dict[str, Any] = {"platform": "sensor", "name": name, "state_topic": topic(device, kind)}
        if expression:
            entity["value_template"] = "{{ " + expression + " }}"
        if kind in expiry_seconds:
            entity["expire_after"] = round(expiry_seconds[kind])
        return entity | options

    def enum(literal: Any) -> dict[str, Any]:
        return {"device_class": "enum", "options": list(get_args(literal))}

    return {
        "state": sensor(
            "Crop",
            "health",
            _STATE,
            icon="mdi:sprout",
            json_attributes_topic=topic(device, "health"),
            json_attributes_template="{{ dict(reason=value_json.unknown_reason) | tojson }}",
            **enum(State),
        ),
        "summary": sensor("Summary", "health", "value_json.summary", icon="mdi:text"),
        "disease": sensor("Disease", "health", _DISEASES),
        "status": sensor(
            "Last picture",
            "diagnosis",
            "value_json.status",
            json_attributes_topic=topic(device, "diagnosis"),
            json_attributes_template="{{ dict(reason=value_json.reason | default(none)) | tojson }}",
            **enum(Status),
        ),
        "confidence": sensor("Confidence", "diagnosis", "(100 * value_json.confidence) | int", unit_of_measurement="%"),
        "picture": {"platform": "image", "name": "Picture", "image_topic": topic(device, "image")},
        "alert": sensor("Alert", "alert", platform="event", event_types=list(get_args(AlertType))),
        "capture": {"platform": "button", "name": "Check now", "command_topic": topic(device, "command", "capture")},
        "health": sensor(
            "Health",
            "health",
            f"'ON' if {_HAS_PROBLEM} else 'OFF'",
            platform="binary_sensor",
            device_class="problem",
            json_attributes_topic=topic(device, "health"),
            json_attributes_template="{{ dict(value_json.faults, camera=value_json.camera.error) | tojson }}",
            entity_category="diagnostic",
        ),
        "queue": sensor("Waiting messages", "health", "value_json.queue", entity_category="diagnostic"),
        "temperature": sensor(
            "Board temperature",
            "health",
            "value_json.temperature",
            device_class="temperature",
            unit_of_measurement="°C",
            entity_category="diagnostic",
        ),
    }
