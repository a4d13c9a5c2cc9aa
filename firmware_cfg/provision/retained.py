"""Clearing the messages that a main board's broker retains for a device that has been removed."""

import secrets

from edge.config.mqtt import MqttConfig, TlsConfig
from edge.mqtt.blocking import BlockingClient
from edge.mqtt.topics import discovery_topic, topic
from firmware_cfg.provision.broker import OPERATOR_ACCOUNT, list_report_topics
from firmware_cfg.provision.certificates import CA_FILE
from firmware_cfg.provision.plan import SECRETS_DIR, Plan

BROKER_TIMEOUT_SECONDS = 30.0


def clear_retained_topics(plan: Plan, tls_port: int, device: str) -> None:
    """Clear a device's reports, its updates and its Home Assistant entry. Raises `BrokerError`.

    It connects with TLS although the broker is on this computer. The certificate proves that the broker belongs to
    the plan's root, so that provisioning a mounted card never touches the broker of the computer that holds it.
    """
    config = MqttConfig(
        port=tls_port,
        username=OPERATOR_ACCOUNT,
        password_file=plan.locate(f"{SECRETS_DIR}/{OPERATOR_ACCOUNT}"),
        tls=TlsConfig(ca=plan.locate(CA_FILE)),
    )
    # Mosquitto hides what a closed account has published, so the reports have to be cleared by name.
    names = {*list_report_topics(device), discovery_topic(device)}
    client_id = f"provision-{secrets.token_hex(8)}"
    with BlockingClient(
        config, client_id, lambda name, _: names.add(name), timeout_seconds=BROKER_TIMEOUT_SECONDS
    ) as client:
        client.subscribe(topic(device, "#"))
        for name in sorted(names):
            client.publish(name, b"", retain=True)
        client.flush()
